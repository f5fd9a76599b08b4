-- `fiber` and `parallel` describe the tables that an Aff and a ParAff are.

local clear = moonegg.import("event_loop").clear
local fiberMetatable = moonegg.import("fiber").fiberMetatable
local kill = moonegg.import("fiber").kill
local killAll = moonegg.import("parallel").killAll
local newFiber = moonegg.import("fiber").newFiber
local newQueue = moonegg.import("queue").newQueue
local remove = moonegg.import("queue").remove
local resume = moonegg.import("fiber").resume
local runParallel = moonegg.import("parallel").runParallel
local setImmediate = moonegg.import("event_loop").setImmediate
local setTimer = moonegg.import("event_loop").setTimer
local start = moonegg.import("fiber").start
local stopWaiting = moonegg.import("parallel").stopWaiting
local toEither = moonegg.import("fiber").toEither
local useEither = moonegg.import("fiber").useEither
local watch = moonegg.import("fiber").watch

local unit = moonegg.unit

-- @opaque @total
local function unsubscribe(entry)
  return function()
    if entry then remove(entry) end
    return unit
  end
end

-- A Fiber is a record of functions, of which most programs read one or none, so each is made when it is read.
-- @opaque @total
local function fieldOf(fiber, label)
  if label == "join" then
    return function(callback) return function()
      local entry = watch(fiber, function(failed, value) callback(toEither(failed, value))() end)
      start(fiber)
      return unsubscribe(entry)
    end end
  elseif label == "run" then
    return function()
      start(fiber)
      return unit
    end
  elseif label == "kill" then
    return function(failure, callback) return function()
      return unsubscribe(kill(fiber, failure, function() callback(toEither(false, unit))() end))
    end end
  elseif label == "isSuspended" then
    return function() return fiber.state == "new" end
  elseif label == "onComplete" then
    return function(options) return function()
      local function handle(failed, value) options.handler(toEither(failed, value))() end
      return unsubscribe(watch(fiber, handle, options.rethrow))
    end end
  end
end

-- Every fiber descends from one that is made here.
-- @opaque
local function newRoot(functions, aff, supervisor)
  useEither(functions)
  fiberMetatable.__index = fieldOf
  return newFiber(aff, supervisor)
end

-- @opaque
local function newSupervised(functions, aff)
  local supervisor = newQueue()
  return { fiber = newRoot(functions, aff, supervisor), supervisor = supervisor }
end

-- @opaque
local function killChildren(failure, supervisor, callback)
  local children, entry = {}, supervisor.next
  while entry ~= supervisor do children[#children + 1], entry = entry.value, entry.next end
  return stopWaiting(killAll(children, failure, callback, true))
end

-- @opaque
local function startDelay(wait, duration)
  local function wake() resume(wait, false, unit) end
  local pending = duration == 0 and setImmediate(wake) or setTimer(duration, wake)
  return function()
    return { "effect", function()
      clear(pending)
      return unit
    end }
  end
end

return {
  _pure = function(value) return { "pure", value } end,
  _throwError = function(failure) return { "throw", failure } end,
  _liftEffect = function(action) return { "effect", action } end,
  makeAff = function(setUp) return { "async", setUp } end,
  _bind = function(aff) return function(continue) return { "bind", aff, continue } end end,
  _map = function(f) return function(aff) return { "map", aff, f } end end,
  _catchError = function(aff) return function(handle) return { "catch", aff, handle } end end,
  _fork = function(startsAtOnce) return function(aff) return { "fork", aff, startsAtOnce } end end,
  _delay = function(_, duration) return { "native", startDelay, duration } end,

  generalBracket = function(acquire) return function(conditions) return function(use)
    return { "bracket", acquire, conditions, use }
  end end end,

  _parAffMap = function(f) return function(par) return { "parMap", par, f } end end,
  _parAffApply = function(left) return function(right) return { "parApply", left, right } end end,
  _parAffAlt = function(left) return function(right) return { "parAlt", left, right } end end,
  _sequential = function(par) return { "native", runParallel, par } end,

  _makeFiber = function(functions, aff) return function() return newRoot(functions, aff, false) end end,
  _makeSupervisedFiber = function(functions, aff) return function() return newSupervised(functions, aff) end end,

  _killAll = function(failure, supervisor, callback)
    return function() return killChildren(failure, supervisor, callback) end
  end,
}
