-- Node's `process`: an EventEmitter with an `exitCode`, which is told how the event loop ends.

local attempt = moonegg.import("errors").attempt
local driver = moonegg.import("event_loop").driver
local emit = moonegg.import("emitter").emit
local newEmitter = moonegg.import("emitter").newEmitter
local throw = moonegg.import("errors").throw

-- Returns the status, which a listener may have changed.
-- @opaque
local function announceExit(process)
  if not process.isExiting then
    process.isExiting = true
    emit(process, "exit", process.exitCode or 0)
  end
  return process.exitCode or 0
end

-- @opaque
local function newProcess()
  local process = newEmitter()

  function driver.guard(action)
    local succeeded, failure = attempt(action)
    if succeeded then return end
    if process.captureUncaught then return process.captureUncaught(failure) end
    if emit(process, "uncaughtException", failure, "uncaughtException") then return end
    if driver.isApplication then
      process.exitCode = 1
      announceExit(process)
    end
    throw(failure)
  end

  function driver.onIdle() emit(process, "beforeExit", process.exitCode or 0) end

  function driver.onEnd()
    local status = announceExit(process)
    if status ~= 0 then os.exit(status) end
  end

  return process
end

local process = newProcess()

-- @opaque
local function exit(status)
  process.exitCode = status or process.exitCode
  os.exit(announceExit(process))
end

return { exit = exit, process = process }
