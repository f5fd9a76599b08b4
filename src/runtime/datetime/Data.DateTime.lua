local clip = moonegg.import("calendar").clip
local partsOf = moonegg.import("calendar").partsOf
local timeOf = moonegg.import("calendar").timeOf

local function timeOfParts(parts)
  return timeOf(parts.year, parts.month, parts.day, parts.hour, parts.minute, parts.second, parts.millisecond)
end

return {
  calcDiff = function(a, b) return timeOfParts(a) - timeOfParts(b) end,

  adjustImpl = function(just) return function(nothing) return function(duration) return function(parts)
    local time = clip(timeOfParts(parts) + duration)
    if time ~= time then return nothing end
    return just((partsOf(moonegg.pin(time))))
  end end end end,
}
