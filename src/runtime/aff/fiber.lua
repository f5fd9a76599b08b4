-- Runs an Aff, which is a tree of tables, each led by its kind:
--
--   { "pure", value }   { "throw", error }   { "effect", action }   { "fork", aff, startsAtOnce }
--   { "bind", aff, continue }   { "map", aff, f }   { "catch", aff, handle }
--   { "bracket", acquire, conditions, use }
--   { "async", setUp }            as given to `makeAff`
--   { "native", setUp, subject }  `setUp(wait, subject)` arranges to `resume(wait, …)`, and returns a Canceler
--
-- A fiber's stack holds the binds, maps, catches and brackets that it is inside, and two frames of its own:
--
--   { "release", resource, conditions }   { "restore", failed, value }  the outcome to go on with after cleaning up
--
-- An outcome is two values: whether it `failed`, and the error or the result.

local attempt = moonegg.import("errors").attempt
local newQueue = moonegg.import("queue").newQueue
local offer = moonegg.import("shortcut").offer
local push = moonegg.import("queue").push
local remove = moonegg.import("queue").remove
local shift = moonegg.import("queue").shift
local throwLater = moonegg.import("event_loop").throwLater

local unit = moonegg.unit

-- Effect.Aff's functions on Either.
local either

-- Effect.Aff gives it an `__index` for the fields that PureScript reads.
local fiberMetatable = {}

-- A wait is `{ fiber, next, failed, value, canceler }`. Those that have their answer are linked here, to go on in turn.
local firstReady, lastReady, isDraining = false, false, false

local drain, run

-- Its `state` goes from "new" to "done" by way of "running", "settingUp" a wait, and "waiting". `masks` counts the
-- acquisitions and clean-ups in progress, which put off an `interrupt`; once there are none it `isDoomed`.
-- @opaque
local function newFiber(aff, supervisor)
  return setmetatable({
    state = "new", stack = { aff }, supervisor = supervisor, watchers = false,
    wait = false, masks = 0, interrupt = false, isDoomed = false,
  }, fiberMetatable)
end

-- Has `callback(failed, value)` called when the fiber is done. Unless `isPassive`, that handles its error. Returns
-- an entry to `remove`, if it is not done yet.
-- @opaque
local function watch(fiber, callback, isPassive)
  if fiber.state == "done" then
    local outcome = fiber.stack
    outcome.isHandled = outcome.isHandled or not isPassive
    callback(outcome[1], outcome[2])
    return nil
  end
  fiber.watchers = fiber.watchers or newQueue()
  return push(fiber.watchers, callback, isPassive)
end

-- A supervisor is the queue of its fibers that are not done.
-- @opaque
local function newChild(aff, supervisor)
  local child = newFiber(aff, supervisor)
  if supervisor then
    local entry = push(supervisor, nil, child)
    watch(child, function() remove(entry) end, true)
  end
  return child
end

-- @opaque
local function finish(fiber, failed, value)
  local interrupt, watchers = fiber.interrupt, fiber.watchers
  local outcome = fiber.stack
  fiber.state, outcome[1], outcome[2] = "done", failed or interrupt and true, interrupt or value
  if watchers then
    for watcher in shift, watchers do
      if outcome[1] and not watcher.value then outcome.isHandled = true end
      watcher.callback(outcome[1], outcome[2])
    end
  end
  -- Those who joined it heard of the interrupt, and not of this error.
  if failed and interrupt then
    throwLater(value)
  elseif outcome[1] and not outcome.isHandled then
    throwLater(outcome[2], function() return not outcome.isHandled end)
  end
end

-- Only the first answer to a wait counts.
-- @opaque
local function resume(wait, failed, value)
  if wait[3] ~= nil or wait[1].wait ~= wait then return end
  wait[3], wait[4] = failed, value
  if lastReady then lastReady[2] = wait else firstReady = wait end
  lastReady = wait
  if not isDraining then drain() end
end

-- @opaque
local function callbackFor(wait)
  local function callback(result) return function()
    if either.isLeft(result) then
      resume(wait, true, either.fromLeft(result))
    else
      resume(wait, false, either.fromRight(result))
    end
    return unit
  end end
  offer.callback, offer.wait = callback, wait
  return callback
end

-- @opaque
local function start(fiber)
  if fiber.state ~= "new" then return end
  local aff = fiber.stack[1]
  fiber.stack[1] = nil
  if isDraining then return run(fiber, aff) end
  isDraining = true
  run(fiber, aff)
  drain()
end

-- Gives up the fiber's wait, and returns the Aff that cancels it.
-- @opaque
local function abandonWait(fiber)
  local stack, canceler, interrupt = fiber.stack, fiber.wait[5], fiber.interrupt
  stack[#stack + 1] = { "restore", false, unit }
  fiber.state, fiber.wait, fiber.masks, fiber.isDoomed = "running", false, 1, false
  return { "bind", { "pure", interrupt }, canceler }
end

-- Evaluates `aff`, or else goes on from an outcome, until the fiber waits or is done.
-- @opaque
local function evaluate(fiber, aff, failed, value)
  local stack = fiber.stack
  local top = #stack
  fiber.state = "running"
  while true do
    while aff do
      local kind = aff[1]
      if kind == "bind" then
        local inner = aff[2]
        if inner[1] == "pure" then
          aff = aff[3](inner[2])
        else
          top = top + 1
          stack[top], aff = aff, inner
        end
      elseif kind == "pure" then
        aff, failed, value = nil, false, aff[2]
      elseif kind == "effect" then
        aff, failed, value = nil, false, aff[2]()
      elseif kind == "async" or kind == "native" then
        local wait = { fiber, false, nil, nil, nil }
        fiber.state, fiber.wait = "settingUp", wait
        if kind == "async" then wait[5] = aff[2](callbackFor(wait))() else wait[5] = aff[2](wait, aff[3]) end
        fiber.state = "waiting"
        if not fiber.isDoomed then return end
        aff, top = abandonWait(fiber), top + 1
      elseif kind == "throw" then
        aff, failed, value = nil, true, aff[2]
      elseif kind == "fork" then
        value = newChild(aff[2], fiber.supervisor)
        if aff[3] then start(value) end
        aff, failed = nil, false
      else
        if kind == "bracket" then fiber.masks = fiber.masks + 1 end
        top = top + 1
        stack[top], aff = aff, aff[2]
      end
    end

    if top == 0 then return finish(fiber, failed, value) end
    local frame = stack[top]
    local kind = frame[1]
    stack[top], top = nil, top - 1
    if kind == "bind" then
      if not failed and not fiber.isDoomed then aff = frame[3](value) end
    elseif kind == "map" then
      if not failed and not fiber.isDoomed then value = frame[3](value) end
    elseif kind == "catch" then
      if failed and not fiber.isDoomed then aff = frame[3](value) end
    elseif kind == "release" then
      local conditions, isKilled = frame[3], fiber.isDoomed
      top = top + 1
      stack[top], fiber.masks, fiber.isDoomed = { "restore", failed, value }, fiber.masks + 1, false
      if isKilled then
        aff = conditions.killed(fiber.interrupt)(frame[2])
      else
        aff = (failed and conditions.failed or conditions.completed)(value)(frame[2])
      end
    else
      fiber.masks = fiber.masks - 1
      fiber.isDoomed = fiber.masks == 0 and fiber.interrupt
      if kind == "restore" then
        failed, value = frame[2], frame[3]
      elseif not failed then
        top = top + 1
        stack[top] = { "release", value, frame[3] }
        if not fiber.isDoomed then aff = frame[4](value) end
      end
    end
  end
end

-- What to evaluate after the fiber's own code has raised an error, if anything.
-- @opaque
local function recover(fiber, failure)
  if fiber.state == "running" then return { "throw", failure } end
  if fiber.state ~= "settingUp" then return throwLater(failure) end
  fiber.state, fiber.wait[5] = "waiting", function() return { "pure", unit } end
  if fiber.isDoomed then return abandonWait(fiber) end
  resume(fiber.wait, true, failure)
end

-- @opaque
function run(fiber, aff)
  while aff do
    local succeeded, failure = attempt(evaluate, fiber, aff)
    aff = not succeeded and recover(fiber, failure)
  end
end

local resumed

-- @opaque
local function resumeAll()
  while firstReady do
    local wait = firstReady
    local fiber = wait[1]
    firstReady, wait[2] = wait[2], false
    if not firstReady then lastReady = false end
    if fiber.wait == wait then
      resumed, fiber.wait = fiber, false
      evaluate(fiber, nil, wait[3], wait[4])
    end
  end
end

-- One protected call serves for all the fibers that it resumes.
-- @opaque
function drain()
  isDraining = true
  while firstReady do
    local succeeded, failure = attempt(resumeAll)
    if not succeeded then run(resumed, recover(resumed, failure)) end
  end
  isDraining, resumed, offer.callback, offer.wait = false, nil, false, false
end

-- Calls `callback` when the fiber has ended. Returns what `watch` does.
-- @opaque
local function kill(fiber, failure, callback)
  local state = fiber.state
  if state == "done" then return callback() and nil end
  local entry = watch(fiber, callback)
  fiber.interrupt = fiber.interrupt or failure
  if state == "new" then
    finish(fiber, false, unit)
  elseif fiber.masks == 0 then
    fiber.isDoomed = true
    if state == "waiting" then run(fiber, abandonWait(fiber)) end
  end
  return entry
end

-- @opaque
local function useEither(functions)
  either, offer.resume = functions, resume
end

-- @opaque
local function toEither(failed, value)
  return (failed and either.left or either.right)(value)
end

return {
  fiberMetatable = fiberMetatable,
  kill = kill,
  newChild = newChild,
  newFiber = newFiber,
  resume = resume,
  start = start,
  toEither = toEither,
  useEither = useEither,
  watch = watch,
}
