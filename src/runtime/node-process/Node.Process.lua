local ask = moonegg.import("shell").ask
local chooseFolder = moonegg.import("folder").chooseFolder
local copy = moonegg.import("key_order").copy
local elapsed = moonegg.import("clock").elapsed
local environment = moonegg.import("environment").environment
local exit = moonegg.import("process").exit
local global = moonegg.import("globals").global
local isWindows = moonegg.import("shell").isWindows
local lower = moonegg.import("ascii").lower
local newStream = moonegg.import("stream").newStream
local nextTick = moonegg.import("event_loop").nextTick
local nodeError = moonegg.import("node_error").nodeError
local process = moonegg.import("process").process
local quote = moonegg.import("shell").quote
local realFolder = moonegg.import("fs_shell").realFolder
local repair = moonegg.import("utf8_check").repair
local run = moonegg.import("shell").run
local setVariable = moonegg.import("environment").setVariable
local throw = moonegg.import("errors").throw
local workingFolder = moonegg.import("folder").workingFolder
local writeErr = moonegg.import("output").writeErr
local writeOut = moonegg.import("output").writeOut

local unit = moonegg.unit

local started = elapsed()

local title

-- @opaque @unicode
local function interpreter()
  local arguments, first = global("arg") or {}, 0
  while arguments[first - 1] do first = first - 1 end
  return first < 0 and repair(arguments[first]) or "lua"
end

-- The interpreter, the script, and the script's arguments.
-- @opaque @unicode
local function argv()
  local arguments = global("arg") or {}
  local result = { interpreter(), repair(arguments[0] or "") }
  for i = 1, #arguments do result[i + 2] = repair(arguments[i]) end
  return result
end

-- @opaque
local function platform()
  if isWindows() then return "win32" end
  return lower(ask("uname -s") or "unknown")
end

-- A number that a command prints.
-- @opaque
local function askNumber(command)
  return tonumber(string.match(ask(command) or "", "%d+") or "")
end

-- The command must write to the process's own streams, and so cannot be read from.
-- @opaque
local function isTerminal(descriptor)
  local os = global("os")
  local status = os and os.execute and not isWindows() and os.execute("test -t " .. descriptor)
  return status == true or status == 0
end

-- A file is read in blocks. Anything else is read by lines, since its writer may be waiting for an answer.
-- @opaque
local function readInput()
  local input = io.stdin
  io.stdout:flush()
  if input:seek() then return input:read(65536) end
  local bytes = {}
  repeat
    local character = input:read(1)
    bytes[#bytes + 1] = character
  until not character or character == "\n" or #bytes == 65536
  return bytes[1] and table.concat(bytes)
end

-- @opaque
local function cpuUsage(previous)
  return { user = math.floor(os.clock() * 1e6) - previous.user, system = 0 - previous.system }
end

-- @opaque
local function memoryUsage()
  local heap = math.floor(collectgarbage("count") * 1024)
  return { rss = heap, heapTotal = heap, heapUsed = heap, external = 0, arrayBuffers = 0 }
end

-- @opaque
local function kill(pid, signal)
  local name = type(signal) == "number" and string.format("%d", signal) or string.gsub(signal, "^SIG", "")
  local succeeded, output = run(string.format("kill -s %s -- %d", quote(name), pid))
  if not succeeded then
    local code = string.find(output or "", "not permitted", 1, true) and "EPERM" or "ESRCH"
    throw(nodeError("Error", code, "kill " .. code))
  end
  return unit
end

local function nullable(value)
  if value == nil then return moonegg.null end
  return moonegg.coerce(value)
end

local function tick(action)
  nextTick(action)
  return moonegg.unit
end

return {
  process = process,
  argv = argv,
  argv0 = interpreter,
  execPath = interpreter,
  execArgv = function() return {} end,
  platformStr = platform(),
  version = _VERSION,
  pid = askNumber("echo $PPID") or 0,
  ppid = askNumber("cut -d')' -f2 /proc/$PPID/stat 2>/dev/null | grep . || ps -o ppid= -p $PPID") or 0,
  getUidImpl = function() return nullable((askNumber("id -u"))) end,
  getGidImpl = function() return nullable((askNumber("id -g"))) end,
  getTitle = function() return title or interpreter() end,
  uptime = function() return (elapsed() - started) / 1000 end,
  cpuUsage = function() return cpuUsage({ user = 0, system = 0 }) end,
  cpuUsageDiffImpl = cpuUsage,
  memoryUsage = memoryUsage,
  memoryUsageRss = function() return memoryUsage().rss end,

  setTitleImpl = function(text)
    title = text
    return moonegg.unit
  end,

  cwd = function() return workingFolder() end,

  chdirImpl = function(path)
    chooseFolder((realFolder(path)))
    return moonegg.unit
  end,

  getEnv = function() return copy((environment())) end,
  unsafeGetEnv = function() return environment() end,

  setEnvImpl = function(name, value)
    setVariable(name, value)
    return moonegg.unit
  end,

  unsetEnvImpl = function(name)
    setVariable(name, nil)
    return moonegg.unit
  end,

  exit = function() return exit(nil) end,
  exitImpl = exit,
  getExitCodeImpl = function() return nullable(process.exitCode) end,

  setExitCodeImpl = function(status)
    process.exitCode = status
    return moonegg.unit
  end,

  killImpl = function(pid) return kill(pid, "TERM") end,
  killStrImpl = kill,
  killIntImpl = kill,

  nextTickImpl = tick,
  nextTickCbImpl = function(callback, argument) return tick(function() return callback(argument) end) end,

  hasUncaughtExceptionCaptureCallback = function() return process.captureUncaught ~= nil end,

  setUncaughtExceptionCaptureCallbackImpl = function(action)
    process.captureUncaught = action
    return moonegg.unit
  end,

  clearUncaughtExceptionCaptureCallback = function()
    process.captureUncaught = nil
    return moonegg.unit
  end,

  stdin = newStream({ pull = readInput }, nil),
  stdout = newStream(nil, { sink = writeOut, isStandard = true }),
  stderr = newStream(nil, { sink = writeErr, isStandard = true }),
  stdinIsTTY = isTerminal(0),
  stdoutIsTTY = isTerminal(1),
  stderrIsTTY = isTerminal(2),

  -- As in a process of node that has no channel to its parent.
  connected = function() return false end,
  abortImpl = moonegg.null,
  channelRefImpl = moonegg.null,
  channelUnrefImpl = moonegg.null,
  disconnectImpl = moonegg.null,
}
