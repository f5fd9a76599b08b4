-- The proleptic Gregorian calendar, on times in milliseconds since 1970. Months count from 1.

local global = moonegg.import("globals").global

local floor = math.floor

local DAY = 86400000

-- Years are counted from March, which puts the leap day last. A month or a day out of range is carried.
-- @opaque @total
local function daysOf(year, month, day)
  local months = year * 12.0 + month - 3
  year, month = floor(months / 12), months % 12
  local leapDays = floor(year / 4) - floor(year / 100) + floor(year / 400)
  return year * 365.0 + leapDays + floor((month * 153 + 2) / 5) + day - 719469
end

-- @opaque @total
local function timeOf(year, month, day, hour, minute, second, millisecond)
  return daysOf(year, month, day) * DAY + (((hour * 60.0 + minute) * 60 + second) * 1000 + millisecond)
end

-- Sunday is 0.
-- @opaque @total @range 0 6
local function weekdayOf(days)
  return floor((days + 4) % 7)
end

-- The parts of a whole and finite time, as Ints.
-- @opaque @total
local function partsOf(time)
  local rest = math.fmod(time, DAY)
  rest = floor(rest < 0 and rest + DAY or rest + 0)
  local days = floor((time - rest) / DAY)
  local year = floor((days + 719468) / 365.2425) + 1
  while daysOf(year, 3, 1) > days do year = year - 1 end
  local month = floor(((days - daysOf(year, 3, 1)) * 5 + 2) / 153) + 3
  local day = floor(days - daysOf(year, month, 0))
  if month > 12 then year, month = year + 1, month - 12 end
  return {
    year = year, month = month, day = day, hour = floor(rest / 3600000), minute = floor(rest / 60000) % 60,
    second = floor(rest / 1000) % 60, millisecond = rest % 1000,
  }
end

-- @opaque @total
local function truncate(x)
  if x - x ~= 0 then return x end
  return x - math.fmod(x, 1) + 0.0
end

-- What a JavaScript date can hold of a time: its whole part, or NaN.
-- @opaque @total
local function clip(time)
  return math.abs(time) <= 8.64e15 and truncate(time) or 0 / 0
end

-- How far local time is ahead of UTC at a time. Without `os.date` the two are the same.
-- @opaque
local function zoneOffset(time)
  local os, seconds = global("os"), floor(time / 1000)
  local found, here = pcall(os and os.date, "*t", seconds)
  if not found or not here then return 0.0 end
  return timeOf(here.year, here.month, here.day, here.hour, here.min, here.sec, 0) - seconds * 1000
end

-- In minutes, and positive in the west, as JavaScript gives it.
-- @opaque
local function minutesBehind(time)
  return 0 - zoneOffset(time) / 60000
end

return {
  clip = clip,
  daysOf = daysOf,
  minutesBehind = minutesBehind,
  partsOf = partsOf,
  timeOf = timeOf,
  truncate = truncate,
  weekdayOf = weekdayOf,
  zoneOffset = zoneOffset,
}
