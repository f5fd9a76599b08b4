#!lua name=example
-- A function is given as parameters what a script finds in these globals.
local KEYS, ARGV

-- While this file loads Redis hides the standard library, so the compiled code waits for the first call.
local compiled = function()
  -- COMPILED
end

local modules
local function enter(keys, arguments)
  KEYS, ARGV = keys, arguments
  modules = modules or compiled()
  return modules
end

redis.register_function("limit", function(keys, arguments)
  return enter(keys, arguments).Limit.main()
end)

redis.register_function("probe", function(keys, arguments)
  redis.setresp(3)
  return enter(keys, arguments).Probe[keys[1]]()
end)
