-- A module's timers, driven by steps and by the host's own timer.
-- luacheck: globals moonegg_host ngx io

local events = {}

local function note(event) return function() events[#events + 1] = event end end

local function expectEvents(expected)
  local actual = table.concat(events, " ")
  events = {}
  if actual ~= expected then error("expected " .. expected .. ", got " .. actual, 2) end
end

local function load()
  local modules = dofile(arg[1])
  local Timer = modules["Effect.Timer"]
  return {
    after = function(delay, action) return Timer.setTimeoutImpl(delay)(action)() end,
    every = function(delay, action) return Timer.setIntervalImpl(delay)(action)() end,
    clear = function(timer) Timer.clearTimeoutImpl(timer)() end,
    tick = modules["Node.Process"].nextTickImpl,
    useHost = modules.Game.useHost,
  }
end

-- The host steps two files through one table.
moonegg_host = { manual = true }
local first, second, step = load(), load(), moonegg_host.step
assert(step(16) == nil)
local beat = first.every(10, note("beat"))
first.after(25, note("late"))
second.after(5, note("other"))
first.tick(note("tick"))
expectEvents("")
assert(step(4) == 1)
expectEvents("tick")
assert(step(26) == 10)
expectEvents("beat beat late beat other")
first.clear(beat)
first.after(1, function() error("from a timer", 0) end)
first.after(2, note("survivor"))
assert(select(2, pcall(step, 5)) == "from a timer")
assert(step(5) == nil)
expectEvents("survivor")

-- Nothing drives this one at first, and it says so. Then the program hands in a timer.
moonegg_host = nil
local stderr = io.stderr
io.stderr = { write = function(_, text) note(text:match("nothing runs"))() end, flush = function() end }
local third, handed = load(), {}
third.after(30, note("early"))
io.stderr = stderr
expectEvents("nothing runs")
third.useHost({ timer = function(delay, callback)
  handed[#handed + 1] = callback
  note(("%d"):format(delay))()
  return note("cancelled")
end })
third.clear(third.after(7, note("unreachable")))
third.tick(note("tick"))
expectEvents("30 7 cancelled 0")
for i = 3, 1, -1 do handed[i]() end
expectEvents("tick early")

ngx = { timer = { at = function(seconds, callback)
  handed = { seconds, callback }
  return true
end } }
load().after(250, note("from nginx"))
assert(handed[1] == 0.25)
handed[2](false)
expectEvents("from nginx")
