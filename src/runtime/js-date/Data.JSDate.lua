local fromLocal = moonegg.import("date").fromLocal
local minutesBehind = moonegg.import("calendar").minutesBehind
local newDate = moonegg.import("date").newDate
local newError = moonegg.import("errors").newError
local now = moonegg.import("clock").now
local parse = moonegg.import("date_parse").parse
local partsOf = moonegg.import("calendar").partsOf
local throw = moonegg.import("errors").throw
local timeOf = moonegg.import("calendar").timeOf
local truncate = moonegg.import("calendar").truncate
local weekdayOf = moonegg.import("calendar").weekdayOf
local zoneOffset = moonegg.import("calendar").zoneOffset

local format, sub = string.format, string.sub

-- Months count from 0 here.
-- @opaque @total
local function timeOfParts(parts)
  local year, month = truncate(parts.year), truncate(parts.month)
  if not (math.abs(year) + math.abs(month) < 1e8) then return 0 / 0 end -- luacheck: ignore 581
  return timeOf(year, month + 1, truncate(parts.day), truncate(parts.hour), truncate(parts.minute),
    truncate(parts.second), truncate(parts.millisecond))
end

-- @opaque @total
local function partsWithWeekday(time)
  local parts = partsOf(time)
  parts.weekday = weekdayOf(math.floor(time / 86400000))
  return parts
end

-- @opaque @total
local function abbreviation(names, index)
  return sub(names, index * 3 + 1, index * 3 + 3)
end

-- The weekday, the month, the day, the year and the time of day, as they are written.
-- @opaque @total
local function words(time)
  local parts = partsWithWeekday(time)
  return abbreviation("SunMonTueWedThuFriSat", parts.weekday),
    abbreviation("JanFebMarAprMayJunJulAugSepOctNovDec", parts.month - 1), format("%02d", parts.day),
    format(parts.year < 0 and "%05d" or "%04d", parts.year),
    format("%02d:%02d:%02d", parts.hour, parts.minute, parts.second)
end

-- @opaque
local function toText(method, time)
  if method == "toUTCString" then
    local weekday, month, day, year, clock = words(time)
    return format("%s, %s %s %s %s GMT", weekday, day, month, year, clock)
  end
  local offset = zoneOffset(time)
  local weekday, month, day, year, clock = words(time + offset)
  local date = format("%s %s %s %s", weekday, month, day, year)
  if method == "toDateString" then return date end
  local minutes = math.floor(math.abs(offset) / 60000)
  local zone = format("%s%02d%02d", offset < 0 and "-" or "+", math.floor(minutes / 60), minutes % 60)
  local name = offset == 0 and "Coordinated Universal Time" or "GMT" .. sub(zone, 1, 3) .. ":" .. sub(zone, 4)
  return format("%s%s GMT%s (%s)", method == "toString" and date .. " " or "", clock, zone, name)
end

-- @opaque @pure
local function toIso(time)
  if time ~= time then throw(newError("RangeError", "Invalid time value")) end
  local parts = partsOf(time)
  local year = format(parts.year >= 0 and parts.year <= 9999 and "%04d" or "%+07d", parts.year)
  return format("%s-%02d-%02dT%02d:%02d:%02d.%03dZ", year, parts.month, parts.day, parts.hour, parts.minute,
    parts.second, parts.millisecond)
end

local getters = {
  FullYear = "year", Month = "month", Date = "day", Day = "weekday", Hours = "hour", Minutes = "minute",
  Seconds = "second", Milliseconds = "millisecond",
}

-- @opaque
local function call(method, date)
  local time = date.time
  if method == "toISOString" then return toIso(time) end
  if sub(method, 1, 2) == "to" then return time == time and toText(method, time) or "Invalid Date" end
  if method == "getTime" or time ~= time then return time end
  if method == "getTimezoneOffset" then return minutesBehind(time) end
  local isUtc = sub(method, 4, 6) == "UTC"
  local part = getters[sub(method, isUtc and 7 or 4)]
  return partsWithWeekday(isUtc and time or time + zoneOffset(time))[part] - (part == "month" and 1.0 or 0.0)
end

return {
  fromInstant = newDate,
  fromTime = newDate,
  isValid = function(date) return date.time == date.time end,
  jsdate = function(parts) return newDate((timeOfParts(parts))) end,
  jsdateLocal = function(parts) return function() return newDate((fromLocal((timeOfParts(parts))))) end end,
  now = function() return newDate((now())) end,
  parse = function(text) return function() return newDate((parse(text))) end end,
  dateMethod = call,
  dateMethodEff = function(method, date) return function() return call(method, date) end end,

  toInstantImpl = function(just) return function(nothing) return function(date)
    local time = date.time
    if time ~= time then return nothing end
    return just(time)
  end end end,
}
