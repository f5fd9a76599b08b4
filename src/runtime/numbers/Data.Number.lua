local fromDigits = moonegg.import("decimal").fromDigits
local skipLeading = moonegg.import("space").skipLeading

-- @cheap
local abs = math.abs
-- @cheap
local acos = math.acos
-- @cheap
local asin = math.asin
-- @cheap
local atan = math.atan
-- @cheap
local atan2 = math.atan2 or math.atan
-- @cheap
local cos = math.cos
-- @cheap
local exp = math.exp
-- @cheap
local fmod = math.fmod
-- @cheap
local log = math.log
-- @cheap
local sin = math.sin
-- @cheap
local sqrt = math.sqrt
-- @cheap
local tan = math.tan

local hostFloor, match = math.floor, string.match

-- Since Lua 5.3 `math.floor` returns an integer, which has no -0 and overflows differently.
-- @opaque @cheap
local function floor(x)
  local whole = hostFloor(x)
  return whole == x and x or whole + 0.0
end

-- Halves go up, and a zero keeps the sign of `x`.
-- @opaque @cheap
local function round(x)
  local whole = hostFloor(x)
  if x - whole >= 0.5 then whole = whole + 1 end
  return whole == 0 and x * 0.0 or whole + 0.0
end

-- Unlike C's, JavaScript's power of 1 or -1 is NaN when the exponent is not finite.
-- @opaque @cheap
local function power(x, y)
  if (x == 1 or x == -1) and y - y ~= 0 then return y - y end
  return x ^ y
end

-- JavaScript's `parseFloat`: the longest prefix that is a decimal number.
-- @opaque @total @detached
local function parseFloat(text)
  local sign, whole, fraction, rest = match(text, "^([+-]?)(%d*)%.?(%d*)()", skipLeading(text))
  if whole == "" and fraction == "" then return 0.0 / 0.0 end
  local magnitude = fromDigits(whole, fraction, tonumber(match(text, "^[eE]([+-]?%d+)", rest) or 0))
  return sign == "-" and -magnitude or magnitude
end

return {
  nan = 0.0 / 0.0,
  infinity = 1.0 / 0.0,
  isNaN = function(x) return x ~= x end,
  isFinite = function(x) return -1.0 / 0.0 < x and x < 1.0 / 0.0 end,

  abs = function(x) return (abs(moonegg.number(x))) end,
  acos = function(x) return (acos(x)) end,
  asin = function(x) return (asin(x)) end,
  atan = function(x) return (atan(x)) end,
  atan2 = function(y) return function(x) return (atan2(y, x)) end end,
  cos = function(x) return (cos(x)) end,
  exp = function(x) return (exp(x)) end,
  log = function(x) return (log(x)) end,
  pow = function(x) return function(y) return power(x, y) end end,
  remainder = function(x) return function(y) return (fmod(moonegg.number(x), y)) end end,
  sin = function(x) return (sin(x)) end,
  sqrt = function(x) return (sqrt(x)) end,
  tan = function(x) return (tan(x)) end,

  floor = floor,
  round = round,
  ceil = function(x) return -floor(-moonegg.number(x)) end,

  trunc = function(x)
    if x < 0.0 then return -floor(-x) end
    return floor(x)
  end,

  sign = function(x)
    if x > 0.0 then return 1.0 end
    if x < 0.0 then return -1.0 end
    return x
  end,

  -- NaN wins, and 0 is greater than -0.
  max = function(x) return function(y)
    if x > y then return x end
    if x < y then return y end
    if x == y and x ~= 0.0 then return x end
    return x + y
  end end,

  min = function(x) return function(y)
    if x < y then return x end
    if x > y then return y end
    if x == y and x ~= 0.0 then return x end
    return -(-moonegg.number(x) - y)
  end end,

  fromStringImpl = function(text, isFinite, just, nothing)
    local x = parseFloat(text)
    if isFinite(x) then return just(x) end
    return nothing
  end,
}
