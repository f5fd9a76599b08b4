-- Reads ECMAScript's ISO format and, like node, the common ways of writing a date in English.

local fromLocal = moonegg.import("date").fromLocal
local lower = moonegg.import("ascii").lower
local timeOf = moonegg.import("calendar").timeOf

local find, match, sub = string.find, string.match, string.sub

local months = {
  jan = 1, feb = 2, mar = 3, apr = 4, may = 5, jun = 6, jul = 7, aug = 8, sep = 9, oct = 10, nov = 11, dec = 12,
}

-- In hours ahead of UTC.
local zones = {
  z = 0, ut = 0, utc = 0, gmt = 0, edt = -4, est = -5, cdt = -5, cst = -6, mdt = -6, mst = -7, pdt = -7, pst = -8,
}

-- `parts.offset` is in minutes, and absent for local time.
-- @opaque
local function assemble(parts)
  local hour, minute, second, millisecond = parts.hour or 0, parts.minute or 0, parts.second or 0, parts.milli or 0
  local isTime = minute < 60 and second < 60 and (hour < 24 or hour == 24 and minute + second + millisecond == 0)
  if not isTime or parts.month < 1 or parts.month > 12 or parts.day < 1 or parts.day > 31 then return nil end
  local time = timeOf(parts.year, parts.month, parts.day, hour, minute, second, millisecond)
  return parts.offset and time - parts.offset * 60000 or fromLocal(time)
end

-- Reads `:mm`, `:mm:ss` or `:mm:ss.fff` into `parts`, and returns the rest.
-- @opaque
local function readAfterHour(parts, text, digits)
  local minute, rest = match(text, "^:(" .. digits .. ")(.*)")
  if not minute then return nil end
  local second, afterSecond = match(rest, "^:(" .. digits .. ")(.*)")
  local fraction, afterFraction = match(afterSecond or "", "^%.(%d+)(.*)")
  parts.minute, parts.second = tonumber(minute), tonumber(second or "0")
  parts.milli = fraction and tonumber(sub(fraction .. "00", 1, 3))
  return afterFraction or afterSecond or rest
end

-- @opaque
local function offsetOf(sign, hours, minutes)
  return (tonumber(hours) * 60 + tonumber(minutes)) * (sign == "-" and -1 or 1)
end

-- @opaque
local function parseIso(text)
  local year, rest = match(text, "^([+-]%d%d%d%d%d%d)(.*)")
  if not year then year, rest = match(text, "^(%d%d%d%d)(.*)") end
  if not year or year == "-000000" then return nil end
  local parts = { year = tonumber(year), month = 1, day = 1, offset = 0 }
  for _, name in ipairs({ "month", "day" }) do
    if find(rest, "^%-%d%d") then parts[name], rest = tonumber(sub(rest, 2, 3)), sub(rest, 4) end
  end
  if rest == "" then return assemble(parts) end
  parts.hour = tonumber(match(rest, "^t(%d%d)") or "")
  rest = parts.hour and readAfterHour(parts, sub(rest, 4), "%d%d")
  if rest == "" then
    parts.offset = nil
  elseif rest ~= "z" then
    local sign, hours, minutes = match(rest or "", "^([+-])([0-2]%d):?([0-5]%d)$")
    if not sign or tonumber(hours) > 23 then return nil end
    parts.offset = offsetOf(sign, hours, minutes)
  end
  return assemble(parts)
end

-- Takes a word into `parts`. An unknown one, such as a weekday, may only precede the numbers.
-- @opaque
local function readWord(parts, word, isLeading)
  if months[sub(word, 1, 3)] then
    parts.month = months[sub(word, 1, 3)]
  elseif (word == "am" or word == "pm") and parts.hour and parts.hour <= 12 then
    parts.hour = parts.hour % 12 + (word == "pm" and 12 or 0)
  elseif zones[word] and not isLeading then
    parts.offset = zones[word] * 60
  else
    return isLeading
  end
  return true
end

-- A number that cannot be a day is the year. Without the name of a month, the month precedes the day.
-- @opaque
local function placeNumbers(parts, numbers)
  if #numbers == 0 or #numbers > (parts.month and 2 or 3) then return false end
  local year = (numbers[1] < 1 or numbers[1] > 31) and table.remove(numbers, 1)
  parts.month = parts.month or table.remove(numbers, 1) or 1
  parts.day = table.remove(numbers, 1) or 1
  year = year or numbers[1] or 1
  parts.year = year + (year < 50 and 2000 or year < 100 and 1900 or 0)
  return true
end

-- @opaque
local function parseEnglish(text)
  local parts, numbers = {}, {}
  text = string.gsub(text, "%b()", " ")
  while find(text, "[0-9a-z]") do
    local gap, token, rest = match(text, "^([^0-9a-z]*)(%d+)(.*)")
    local sign = gap and (parts.hour or parts.offset) and match(gap, "[+-]$")
    if not token then
      token, rest = match(text, "^[^a-z]*([a-z]+)(.*)")
      if not readWord(parts, token, #numbers == 0 and not parts.hour) then return nil end
    elseif sign then
      local minutes, afterMinutes = match(rest, "^:(%d%d)(.*)")
      if minutes or #token <= 2 then
        parts.offset, rest = offsetOf(sign, token, minutes or "0"), afterMinutes or rest
      else
        parts.offset = offsetOf(sign, sub(token, 1, -3), sub(token, -2))
      end
    elseif sub(rest, 1, 1) == ":" then
      parts.hour, rest = tonumber(token), not parts.hour and readAfterHour(parts, rest, "%d%d?")
      if not rest then return nil end
    else
      numbers[#numbers + 1] = tonumber(token)
    end
    text = rest
  end
  return placeNumbers(parts, numbers) and assemble(parts)
end

-- The time, or NaN.
-- @opaque
local function parse(text)
  text = lower(text)
  return parseIso(text) or #text <= 1000 and parseEnglish(text) or 0 / 0
end

return { parse = parse }
