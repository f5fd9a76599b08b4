local minutesBehind = moonegg.import("calendar").minutesBehind
local now = moonegg.import("clock").now

return {
  now = function() return now() end,
  getTimezoneOffset = function() return minutesBehind((now())) end,
}
