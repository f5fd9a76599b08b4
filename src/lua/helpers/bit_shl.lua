-- JavaScript's `<<`. The bits that would overflow are dropped first, so that the product is exact.
local powers = { [0] = 1 }
for i = 1, 32 do powers[i] = powers[i - 1] * 2 end
local bit = rawget(_G or {}, "jit") and rawget(_G, "bit")
return bit and bit.lshift or function(a, count)
  count = count % 32
  return (a + powers[31 - count]) % powers[32 - count] * powers[count] - 2147483648
end
