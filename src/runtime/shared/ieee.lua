-- The fields of IEEE 754 numbers. A format is given by the bits of its fraction and by its exponent's bias: 23 and
-- 127, or 52 and 1023.

-- The sign bit, the biased exponent and the fraction of the nearest number in a format.
-- @opaque @total
local function split(x, fractionBits, bias)
  local one, infinite = 2 ^ fractionBits, bias * 2 + 1
  if x ~= x then return 0, infinite, one / 2 end
  local sign, size = (x < 0 or 1 / x < 0) and 1 or 0, math.abs(x + 0.0)
  if size == 0 then return sign, 0, 0 end
  if size == math.huge then return sign, infinite, 0 end
  local exponent = math.floor(math.log(size) / math.log(2))
  if 2 ^ exponent > size then exponent = exponent - 1 elseif 2 ^ (exponent + 1) <= size then exponent = exponent + 1 end
  exponent = math.max(exponent, 1 - bias)
  local scaled = size / 2 ^ exponent * one
  local rest = scaled % 1
  local digits = scaled - rest
  if rest > 0.5 or rest == 0.5 and digits % 2 == 1 then digits = digits + 1 end
  -- The leading bit is 0 below the normal numbers, and 2 where rounding has carried.
  local biased = exponent + bias - 1 + math.floor(digits / one)
  if biased >= infinite then return sign, infinite, 0 end
  return sign, biased, digits % one
end

-- @opaque @total
local function join(sign, biased, fraction, fractionBits, bias)
  local size
  if biased == bias * 2 + 1 then
    size = fraction == 0 and math.huge or 0 / 0
  else
    size = (fraction / 2 ^ fractionBits + math.min(biased, 1)) * 2 ^ (math.max(biased, 1) - bias)
  end
  return sign == 1 and -size or size
end

return { join = join, split = split }
