-- JavaScript's `>>`.
local round_down = math.floor
local bit = rawget(_G or {}, "jit") and rawget(_G, "bit")
return bit and bit.arshift or function(a, count)
  return round_down(((a + 2147483648) % 4294967296 - 2147483648) / 2 ^ (count % 32))
end
