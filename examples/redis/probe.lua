-- Runs the function of Probe that the first key names.
local compiled = function()
  -- COMPILED
end

-- A missing value is now nil, which is `null`, rather than false.
redis.setresp(3)
return compiled()[KEYS[1]]()
