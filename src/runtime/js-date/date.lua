-- A JavaScript date is `{ time = milliseconds }`, and an invalid one has NaN there.

local clip = moonegg.import("calendar").clip
local zoneOffset = moonegg.import("calendar").zoneOffset

local metatable = { jsTag = "Date" }

-- @opaque @total
local function newDate(time)
  return setmetatable({ time = clip(time) }, metatable)
end

-- A local time that is skipped or repeated is read with the offset from before the change.
-- @opaque
local function fromLocal(time)
  if math.abs(time) > 9e15 or time ~= time then return 0 / 0 end
  local before, after = zoneOffset(time - 86400000), zoneOffset(time + 86400000)
  if zoneOffset(time - before) ~= before and zoneOffset(time - after) == after then return time - after end
  return time - before
end

return { fromLocal = fromLocal, newDate = newDate }
