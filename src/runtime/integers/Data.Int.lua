-- The argument must lie in Int's range. Adding 0.0 to it first turns -0 into 0.
-- @cheap @range -2147483648 2147483647
local floorToInt = math.floor

local byte, floor, fmod, sub = string.byte, math.floor, math.fmod, string.sub

-- The integer part of `x ^ y`, reduced far enough to be wrapped.
-- @opaque @cheap
local function power(x, y)
  local exact = x ^ y
  if exact > -1 and exact < 1 or exact - exact ~= 0 then return 0 end
  if exact >= 2 ^ 51 or exact <= -2 ^ 51 then exact = fmod(exact, 2 ^ 32) end
  return floor(exact + 0.0)
end

-- The Int that the text spells, or nil.
-- @opaque @total @detached
local function parse(radix, text)
  local sign = byte(text)
  local first = (sign == 43 or sign == 45) and 2 or 1
  if first > #text then return nil end
  local limit, value = sign == 45 and 2147483648 or 2147483647, 0
  for i = first, #text do
    local code = byte(text, i)
    local digit = code <= 57 and code - 48 or code >= 97 and code - 87 or code >= 65 and code <= 90 and code - 55 or -1
    value = value * radix + digit
    if digit < 0 or digit >= radix or value > limit then return nil end
  end
  return sign == 45 and 0 - value or value
end

-- @opaque @total @detached
local function render(radix, n)
  if n < 0 then return "-" .. render(radix, -n) end
  local text = ""
  repeat
    local position = n % radix + 1
    text = sub("0123456789abcdefghijklmnopqrstuvwxyz", position, position) .. text
    n = floor(n / radix)
  until n == 0
  return text
end

-- The divisors of the next two functions are positive.
local function truncatedQuotient(x, y)
  if moonegg.int_le(0, x) then return moonegg.int_floordiv(x, y) end
  return moonegg.int_sub(0, moonegg.int_floordiv(moonegg.int_sub(0, x), y))
end

local function truncatedRemainder(x, y)
  if moonegg.int_le(0, x) then return moonegg.int_floormod(x, y) end
  return moonegg.int_sub(0, moonegg.int_floormod(moonegg.int_sub(0, x), y))
end

return {
  toNumber = function(n) return moonegg.int_tonumber(n) end,
  pow = function(x) return function(y) return moonegg.int_wrap(power(x, y)) end end,
  toStringAs = function(radix) return function(n) return render(radix, n) end end,

  fromNumberImpl = function(just) return function(nothing) return function(x)
    if -2147483648.0 <= x and x <= 2147483647.0 then
      local n = floorToInt(moonegg.pin(x) + 0.0)
      if moonegg.int_tonumber(n) == x then return just(n) end
    end
    return nothing
  end end end,

  fromStringAsImpl = function(just) return function(nothing) return function(radix) return function(text)
    local n = parse(radix, text)
    if n == nil then return nothing end
    return just(moonegg.pin(n))
  end end end end,

  quot = function(x) return function(y)
    if moonegg.int_lt(0, y) then return moonegg.int_wrap(truncatedQuotient(x, moonegg.pin(y))) end
    if y == 0 then return 0 end
    return moonegg.int_wrap(moonegg.int_sub(0, truncatedQuotient(x, moonegg.pin(moonegg.int_sub(0, y)))))
  end end,

  -- JavaScript's remainder by zero is NaN, which is no Int; any Int operation turns it into 0.
  rem = function(x) return function(y)
    if moonegg.int_lt(0, y) then return truncatedRemainder(x, moonegg.pin(y)) end
    if y == 0 then return 0 end
    return truncatedRemainder(x, moonegg.pin(moonegg.int_sub(0, y)))
  end end,
}
