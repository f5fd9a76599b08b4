-- Ticks, immediates and timers, in node's order. One of three drives them: `runMain` in an application, the
-- host's `timer`, or the host through `step`.
--
-- Timers are ordered by the loop's own time, which moves to each one's `due` as it fires, so a busy machine does
-- not reorder them. `runMain` also waits for each one's `deadline` on the real clock.

local clock = moonegg.import("clock").source
local elapsed = moonegg.import("clock").elapsed
local global = moonegg.import("globals").global
local insert = moonegg.import("timer_heap").insert
local newQueue = moonegg.import("queue").newQueue
local now = moonegg.import("clock").now
local push = moonegg.import("queue").push
local remove = moonegg.import("timer_heap").remove
local shift = moonegg.import("queue").shift
local sleep = moonegg.import("clock").sleep
local throw = moonegg.import("errors").throw
local writeErr = moonegg.import("output").writeErr

-- A timer that is this late on the real clock brings the loop's time up to it.
local LATE = 100
-- How far the loop's time moves for a round of immediates.
local ROUND = 0.01

local ticks, immediates, timers = newQueue(), newQueue(), {}
local time, serial, nextLateCheck = 0, 0, -math.huge

-- The host's `timer` or `manual`, and `isApplication` or `isModule`. Node's process sets the rest: `guard(action)`
-- runs each callback, `onIdle()` follows the last, and `onEnd()` follows that unless it made more work.
local driver = {}

-- @opaque
local function invoke(action)
  if driver.guard then driver.guard(action) else action() end
end

-- @opaque
local function runTicks()
  for tick in shift, ticks do invoke(tick.callback) end
end

-- Those that are added meanwhile wait for the next round.
-- @opaque
local function runImmediates()
  local stop = serial
  while immediates.next ~= immediates and immediates.next.value <= stop do
    local callback = shift(immediates).callback
    if callback then
      invoke(callback)
      runTicks()
    end
  end
end

-- Neovim's and OpenResty's.
-- @opaque
local function findHostTimer()
  local vim, ngx = global("vim"), global("ngx")
  if type(vim) == "table" and vim.defer_fn then
    return function(delay, callback) vim.defer_fn(callback, delay) end
  elseif type(ngx) == "table" and ngx.timer then
    return function(delay, callback) assert(ngx.timer.at(delay / 1000, callback)) end
  end
end

-- @opaque
local function hostTimer()
  if driver.timer or driver.manual or driver.isApplication then return driver.timer end
  driver.timer = findHostTimer()
  if not driver.timer and driver.isModule then
    driver.isModule = false
    writeErr("moonegg: nothing runs this module's timers: give moonegg_host a `timer`, or set its `manual`\n")
  end
  return driver.timer
end

local isRoundRequested = false

-- @opaque
local function requestRound()
  local timer = not isRoundRequested and hostTimer()
  if not timer then return end
  timer(0, function()
    isRoundRequested = false
    runTicks()
    runImmediates()
  end)
  isRoundRequested = true
end

-- @opaque
local function nextTick(callback)
  push(ticks, callback)
  requestRound()
end

-- Returns what `clear` takes.
-- @opaque
local function setImmediate(callback)
  serial = serial + 1
  local immediate = push(immediates, callback, serial)
  requestRound()
  return immediate
end

-- @opaque
local function catchUp(real)
  nextLateCheck = real + LATE / 4
  for i = 1, #timers do
    if timers[i].deadline < real - LATE then time = math.max(time, timers[i].due) end
  end
end

-- @opaque
local function start(timer)
  local handOver = hostTimer()
  if handOver then
    timer.handle = handOver(timer.delay, function()
      local callback = timer.callback
      if not callback then return end
      timer.handle = false
      if timer.repeats then start(timer) end
      invoke(callback)
      runTicks()
    end)
    return
  end
  if not driver.manual then
    local real = elapsed()
    if real >= nextLateCheck then catchUp(real) end
    timer.deadline = real + timer.delay
  end
  serial = serial + 1
  timer.due, timer.serial = time + timer.delay, serial
  insert(timers, timer)
end

-- Returns what `clear` takes. As in node, a delay that is out of range is 1.
-- @opaque
local function setTimer(delay, callback, repeats)
  delay = delay >= 1 and delay <= 2147483647 and math.floor(delay) or 1
  local timer = { callback = callback, delay = delay, repeats = repeats, due = 0, deadline = 0, serial = 0 }
  start(timer)
  return timer
end

-- @opaque
local function clear(pending)
  local handle = pending.handle
  pending.callback, pending.handle = false, nil
  if pending.place then remove(timers, pending) end
  if type(handle) == "function" then handle() end
end

-- @opaque
local function fire(timer)
  remove(timers, timer)
  time = math.max(time, timer.due)
  if timer.repeats then start(timer) end
  invoke(timer.callback)
  runTicks()
end

local lastStep

-- Runs what falls due in the next `duration`, or else in the real time since the last such call. Returns the time
-- until there is more to do, if there is any.
-- @opaque
local function step(duration)
  if not duration then
    local previous = lastStep
    lastStep = now()
    duration = math.max(0, lastStep - (previous or lastStep))
  end
  local goal = time + duration
  runTicks()
  runImmediates()
  while timers[1] and timers[1].due <= goal do fire(timers[1]) end
  time = math.max(time, goal)
  if immediates.next ~= immediates then return 0 end
  return timers[1] and timers[1].due - time
end

-- @opaque
local function adopt(settings, host)
  if not host then return end
  clock.now, clock.sleep = host.now or clock.now, host.sleep or clock.sleep
  if host.timer then
    settings.timer, settings.manual = host.timer, false
    while timers[1] do
      local timer = timers[1]
      remove(timers, timer)
      start(timer)
    end
    if ticks.next ~= ticks or immediates.next ~= immediates then requestRound() end
  elseif host.manual then
    settings.timer, settings.manual = nil, true
    -- Several compiled files may share one table.
    local others = host.step
    host.step = not others and step or function(duration)
      local theirs, ours = others(duration), step(duration)
      return theirs and ours and math.min(theirs, ours) or theirs or ours
    end
  end
end

adopt(driver, global("moonegg_host"))

-- @opaque
local function useHost(host)
  adopt(driver, host)
end

-- @opaque
local function hasWork()
  return timers[1] ~= nil or immediates.next ~= immediates or ticks.next ~= ticks
end

-- Waits for the first timer and runs it, with those that are due at the same time.
-- @opaque
local function runNextTimers()
  local goal = math.max(time, timers[1].due)
  while timers[1] and timers[1].due <= goal do
    local remaining = timers[1].deadline - elapsed()
    if remaining > 0 then sleep(remaining) else fire(timers[1]) end
  end
end

-- @opaque
local function runRound()
  local timer = timers[1]
  if timer and immediates.next == immediates then
    runNextTimers()
  elseif timer then
    local real = elapsed()
    if real >= nextLateCheck then catchUp(real) end
    local remaining = math.max(0, timer.deadline - real)
    time = math.max(time, math.min(time + ROUND, timer.due - remaining))
    if timer.due <= time then runNextTimers() end
  end
  runImmediates()
end

-- @opaque
local function runToEnd()
  -- Starting takes node longer than the shortest timer, so that comes before any immediate.
  if timers[1] and timers[1].due <= time + 1 then runNextTimers() end
  while not driver.timer and not driver.manual do
    if not hasWork() and driver.onIdle then invoke(driver.onIdle) end
    if not hasWork() then return driver.onEnd and driver.onEnd() end
    runTicks()
    runRound()
  end
end

-- The linker calls this in place of `main`, in an application that reaches this file.
-- @opaque
local function runMain(main)
  -- `arg[0]` shows that the host was started to run this file, and will end with it.
  local arguments = global("arg")
  driver.isApplication = type(arguments) == "table" and arguments[0] ~= nil or not findHostTimer()
  local result
  invoke(function() result = main() end)
  runTicks()
  if driver.isApplication and not driver.timer and not driver.manual then runToEnd() end
  return result
end

-- And this as a module loads.
-- @opaque
local function startModule()
  driver.isModule = true
end

-- Raises an error where nothing in the program can catch it.
-- @opaque
local function throwLater(failure, isStillWanted)
  setTimer(0, function()
    if not isStillWanted or isStillWanted() then throw(failure) end
  end)
end

return {
  clear = clear,
  driver = driver,
  nextTick = nextTick,
  runMain = runMain,
  setImmediate = setImmediate,
  setTimer = setTimer,
  startModule = startModule,
  throwLater = throwLater,
  useHost = useHost,
}
