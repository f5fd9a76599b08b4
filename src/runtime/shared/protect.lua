-- `pcall` for calls that nest deeply.
--
-- On PUC Lua each `pcall` in progress takes one of 200 levels of the C stack, and so does each `resume`. When few are
-- left, the calls go on as coroutines that one loop resumes in turn: an inner call yields its action to that loop.

-- The levels that are left to the actions themselves.
local HEADROOM = 20
-- Endless recursion ends as it does elsewhere, with an error.
local DEEPEST = 20000

-- The coroutines that stand for calls. The table is also the mark of a yield that asks for one more.
local tasks = {}

-- @opaque
local function hasRoom(levels)
  return levels == 0 or select(2, pcall(hasRoom, levels - 1)) == true
end

-- @opaque
local function start(stack, action)
  local task = coroutine.create(function() return action() end)
  stack[#stack + 1], tasks[task] = task, true
  return coroutine.resume(task)
end

-- Takes what the innermost task has just returned or yielded.
-- @opaque
local function drive(stack, succeeded, ...)
  local task = stack[#stack]
  if coroutine.status(task) == "dead" then
    stack[#stack], tasks[task] = nil, nil
    if #stack == 0 then return succeeded, ... end
    return drive(stack, coroutine.resume(stack[#stack], succeeded, ...))
  end
  local mark, action = ...
  if mark ~= tasks then return drive(stack, coroutine.resume(task, coroutine.yield(...))) end
  if #stack == DEEPEST then return drive(stack, coroutine.resume(task, false, "stack overflow")) end
  return drive(stack, start(stack, action))
end

-- @opaque
local function protect(action)
  if tasks[coroutine.running() or false] and (not coroutine.isyieldable or coroutine.isyieldable()) then
    return coroutine.yield(tasks, action)
  end
  if hasRoom(HEADROOM) then return pcall(action) end
  local stack = {}
  return drive(stack, start(stack, action))
end

return { protect = protect }
