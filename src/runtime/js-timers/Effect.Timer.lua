local clear = moonegg.import("event_loop").clear
local setTimer = moonegg.import("event_loop").setTimer

local function clearTimer(timer) return function()
  clear(timer)
  return moonegg.unit
end end

return {
  setTimeoutImpl = function(delay) return function(action)
    return function() return setTimer(delay, action, false) end
  end end,

  setIntervalImpl = function(delay) return function(action)
    return function() return setTimer(delay, action, true) end
  end end,

  clearTimeoutImpl = clearTimer,
  clearIntervalImpl = clearTimer,
}
