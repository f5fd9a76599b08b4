-- `pcall` for Lua 5.1, where a yield cannot pass it. Inside a coroutine the call runs in one of its own, the task,
-- and the caller relays what that yields.
--
-- Code that asks for `coroutine.running()` learns of the task, and may later resume it while the caller is away.
-- A task that ends then resumes the caller itself, and stands in for it from there on.

local global = moonegg.import("globals").global

local coroutine = global("coroutine")

-- @opaque
local function standIn(caller, succeeded, ...)
  if not succeeded then error((...), 0) end
  if coroutine.status(caller) == "dead" then return ... end
  return standIn(caller, coroutine.resume(caller, coroutine.yield(...)))
end

-- @opaque
local function run(call, f, a, b)
  local result = f(a, b)
  if call.isAway then return standIn(call.caller, coroutine.resume(call.caller, call, result)) end
  return result
end

-- Takes what the caller was resumed with.
-- @opaque
local function wake(call, ...)
  call.isAway = false
  if rawequal((...), call) then return true, (select(2, ...)) end
  return call:follow(coroutine.resume(call.task, ...))
end

-- Takes what the task has just returned or yielded.
-- @opaque
local function follow(call, succeeded, ...)
  if not succeeded or coroutine.status(call.task) == "dead" then return succeeded, ... end
  call.isAway = true
  return wake(call, coroutine.yield(...))
end

-- @opaque
local function relay(f, a, b)
  local caller = coroutine.running()
  if not caller then return pcall(f, a, b) end
  local call = { caller = caller, task = coroutine.create(run), isAway = false, follow = follow }
  return follow(call, coroutine.resume(call.task, call, f, a, b))
end

return { relay = relay }
