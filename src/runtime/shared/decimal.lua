-- Numbers as JavaScript writes them. A positive number is described by its `digits` and the position of its
-- decimal `point`: 12.5 is "125" and 2, and 0.05 is "5" and -1.
--
-- `string.format` writes the decimal point of the C locale, and `tonumber` may read no other.

local find, format, match, rep, sub = string.find, string.format, string.match, string.rep, string.sub

-- The float that is nearest to `whole.fraction` times ten to the `exponent`.
-- @opaque @total
local function fromDigits(whole, fraction, exponent)
  -- LuaJIT refuses an enormous exponent; beyond this bound the result is 0 or infinite anyway.
  local bound = #whole + #fraction + 400
  return tonumber(whole .. fraction .. format("e%d", math.max(-bound, math.min(bound, exponent)) - #fraction))
end

-- @opaque @total
local function withPoint(text)
  return find(text, ".", 1, true) and text or (string.gsub(text, "%D+", "."))
end

-- @opaque @total
local function parts(scientific)
  local head, tail, exponent = match(scientific, "^(%d)[^%de]*(%d*)e(.*)")
  return head .. tail, tonumber(exponent) + 1
end

-- Enough digits to tell any tie from a near miss.
-- @opaque @total
local function exactDigits(x)
  return parts(format("%.70e", x))
end

-- Adds one in the last place.
-- @opaque @total
local function increment(digits, point)
  local head, digit, nines = match(digits, "^(.-)([0-8]?)(9*)$")
  if digit == "" then return "1" .. rep("0", #nines), point + 1 end
  return head .. string.char(string.byte(digit) + 1) .. rep("0", #nines), point
end

-- The fewest digits that read back as `x`, and the closest to it among those.
-- @opaque @total
local function shortestDigits(x)
  -- A normal number keeps any 15 digits, so shorter forms show up as trailing zeros.
  for count = x < 2.3e-308 and 1 or 15, 15 do
    local text = format("%." .. count - 1 .. "e", x)
    if tonumber(text) == x then
      local digits, point = parts(text)
      return match(digits, "^(.-)0*$"), point
    end
  end
  local exact, point = exactDigits(x)
  for count = 16, 17 do
    local below, rest = sub(exact, 1, count), sub(exact, count + 1)
    local above, abovePoint = increment(below, point)
    local belowFits = fromDigits("", below, point) == x
    local aboveFits = fromDigits("", above, abovePoint) == x
    local belowIsCloser = match(rest, "^[0-4]") or match(rest, "^50*$") and match(below, "[02468]$")
    if belowFits and (belowIsCloser or not aboveFits) then return below, point end
    if aboveFits then return above, abovePoint end
  end
end

-- @opaque @total
local function positional(digits, point)
  if point <= 0 then return "0." .. rep("0", -point) .. digits end
  if point >= #digits then return digits .. rep("0", point - #digits) end
  return sub(digits, 1, point) .. "." .. sub(digits, point + 1)
end

-- @opaque @total
local function exponential(digits, point)
  return positional(digits, 1) .. format("e%+d", point - 1)
end

-- @opaque @total @detached
local function toString(x)
  if x ~= x then return "NaN" end
  if x < 0 then return "-" .. toString(0.0 - x) end
  if x == math.huge then return "Infinity" end
  if x < 2 ^ 31 and x % 1 == 0 then return format("%d", x) end
  if x >= 1e-4 and x < 1e15 then
    local text = format("%.15g", x)
    if tonumber(text) == x then return withPoint(text) end
    -- With so many binary places it is neither a tie nor a power of two, where the nearest digits may not do.
    if x * 2 ^ 22 % 1 ~= 0 then
      text = format("%.16g", x)
      return withPoint(tonumber(text) == x and text or format("%.17g", x))
    end
  end
  local digits, point = shortestDigits(x + 0.0)
  if point > 21 or point < -5 then return exponential(digits, point) end
  return positional(digits, point)
end

return {
  exactDigits = exactDigits,
  exponential = exponential,
  fromDigits = fromDigits,
  increment = increment,
  positional = positional,
  toString = toString,
}
