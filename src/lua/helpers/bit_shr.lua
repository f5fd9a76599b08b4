-- JavaScript's `>>`.
local round_down = math.floor
return rawget(_G, "jit") and require("bit").arshift or function(a, count)
  return round_down(((a + 2147483648) % 4294967296 - 2147483648) / 2 ^ (count % 32))
end
