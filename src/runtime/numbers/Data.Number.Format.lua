local exactDigits = moonegg.import("decimal").exactDigits
local exponential = moonegg.import("decimal").exponential
local increment = moonegg.import("decimal").increment
local positional = moonegg.import("decimal").positional
local toString = moonegg.import("decimal").toString

local rep, sub = string.rep, string.sub

-- The first `count` digits. A tie goes up, where C's `printf` would make it even.
-- @opaque @total
local function roundDigits(digits, point, count)
  if not string.find(digits, "^[5-9]", count + 1) then return sub(digits, 1, count), point end
  local rounded, roundedPoint = increment(sub(digits, 1, count), point)
  return sub(rounded, 1, count), roundedPoint
end

-- @opaque @total
local function fixed(x, places)
  if x >= 1e21 then return toString(x) end
  local digits, point = exactDigits(x)
  if point < 1 then digits, point = rep("0", 1 - point) .. digits, 1 end
  local rounded, roundedPoint = roundDigits(digits, point, point + places)
  return positional(rounded .. rep("0", roundedPoint - point), roundedPoint)
end

-- @opaque @total
local function scientific(x, places)
  local digits, point = exactDigits(x)
  return exponential(roundDigits(digits, point, places + 1))
end

-- @opaque @total
local function significant(x, count)
  local digits, point = exactDigits(x)
  digits, point = roundDigits(digits, point, count)
  if point > count or point < -5 then return exponential(digits, point) end
  return positional(digits, point)
end

-- Lets `style` write the magnitude of a finite number.
-- @opaque @total @detached
local function render(style, count, x)
  if x - x ~= 0 then return toString(x) end
  return (x < 0 and "-" or "") .. style(math.abs(x + 0.0), count)
end

return {
  toPrecisionNative = function(count) return function(x) return render(significant, count, x) end end,
  toFixedNative = function(places) return function(x) return render(fixed, places, x) end end,
  toExponentialNative = function(places) return function(x) return render(scientific, places, x) end end,
  toString = toString,
}
