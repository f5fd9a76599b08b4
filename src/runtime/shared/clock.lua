-- Time, in milliseconds, from the best source at hand: the host's own functions, the C library through LuaJIT, or
-- an estimate, since standard Lua has only whole seconds and processor time.

local ask = moonegg.import("shell").ask
local global = moonegg.import("globals").global
local isLuajit = moonegg.import("globals").isLuajit
local run = moonegg.import("shell").run

-- The names are private, so that they cannot clash with the host's declarations.
-- @opaque
local function fromC()
  local ffi = global("require")("ffi")
  ffi.cdef([[int moonegg_time(long *, void *) __asm__("gettimeofday");
             int moonegg_poll(void *, unsigned long, int) __asm__("poll");]])
  local read, poll, time = ffi.C.moonegg_time, ffi.C.moonegg_poll, ffi.new("long[2]")
  return {
    now = function()
      read(time, nil)
      return tonumber(time[0]) * 1000 + tonumber(time[1]) / 1000
    end,
    sleep = function(duration) poll(nil, 0, math.ceil(duration)) end,
  }
end

-- @opaque
local function findSource()
  local found, native = false, nil
  if isLuajit then found, native = pcall(fromC) end
  local given = global("moonegg_host") or {}
  return { now = given.now or found and native.now, sleep = given.sleep or found and native.sleep }
end

-- Its `now` and `sleep` are false where they are lacking.
local source = findSource()

-- The time that `os.clock` has not counted, and the second at which the estimate was zero, at the latest.
local uncounted, firstSecond = 0, nil

-- Never ahead of the time that has really passed.
-- @opaque
local function estimate()
  local time, second = os.clock() * 1000 + uncounted, os.time and os.time() or 0
  firstSecond = firstSecond or second + 1 - time / 1000
  local least = (second - firstSecond) * 1000
  if least <= time then return time end
  uncounted = uncounted + least - time
  return least
end

local lastReading, setBack = -math.huge, 0

-- From any starting point. It goes on when the system's clock is set back.
-- @opaque
local function elapsed()
  if source.now then
    local reading = source.now()
    lastReading, setBack = reading, setBack + math.max(0, lastReading - reading)
    return reading + setBack
  end
  local os = global("os")
  return os and os.clock and estimate() or uncounted
end

local epochOffset

-- Since 1970, in whole milliseconds. `date` is asked again only when `os.time` shows that the estimate is off.
-- @opaque
local function now()
  if source.now then return math.floor(source.now()) + 0.0 end
  local passed, second = elapsed(), os.time() * 1000.0
  local time = epochOffset and epochOffset + passed
  if not time or time < second or time > second + 1020 then
    local seconds, millis = string.match(ask("date +%s.%N") or "", "^(%d+)%.(%d%d%d)")
    time = seconds and tonumber(seconds .. millis) or math.max(second, math.min(time or second, second + 999))
    epochOffset = time - passed
  end
  return math.floor(time) + 0.0
end

local hasSleepCommand = true

-- May return early.
-- @opaque
local function sleep(duration)
  local io = global("io")
  if io and io.stdout then io.stdout:flush() end
  if source.sleep then
    source.sleep(duration)
    uncounted = uncounted + duration
    return
  end
  -- Starting a process takes a millisecond or two of the processor, so a shorter wait may as well spin.
  if duration > 2 and hasSleepCommand then
    local whole = math.ceil(duration)
    hasSleepCommand = run(string.format("sleep %d.%03d", math.floor(whole / 1000), whole % 1000))
    if hasSleepCommand then
      uncounted = uncounted + whole
      return
    end
  end
  local os = global("os")
  if not source.now and not (os and os.clock) then
    error("a timer cannot wait here: give moonegg_host a `timer` or a `sleep`, or set its `manual`", 0)
  end
  local deadline = elapsed() + duration
  repeat until elapsed() >= deadline
end

return { elapsed = elapsed, now = now, sleep = sleep, source = source }
