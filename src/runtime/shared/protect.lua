-- `pcall` for calls that nest deeply, or yield.
--
-- On PUC Lua each `pcall` in progress takes one of 200 levels of the C stack, and so does each `resume`. When few are
-- left, the calls go on as coroutines that one loop resumes in turn: an inner call yields its action to that loop.

local global = moonegg.import("globals").global
local relay = moonegg.import("relay").relay

local coroutine = global("coroutine")

-- The levels that are left to the actions themselves.
local HEADROOM = 20
-- Endless recursion ends as it does elsewhere, with an error.
local DEEPEST = 20000

-- The coroutines that stand for calls. The table is also the mark of a yield that asks for one more.
local tasks = {}

-- @opaque @total
local function pcallBlocksYields()
  if not coroutine then return _VERSION == "Lua 5.1" end
  return not coroutine.wrap(function() return (pcall(coroutine.yield, true)) end)()
end

local blocksYields = pcallBlocksYields()

-- The protected call that takes one level.
local shallow = coroutine and blocksYields and relay or pcall

-- @opaque
local function hasRoom(levels)
  return levels == 0 or select(2, pcall(hasRoom, levels - 1)) == true
end

-- @opaque
local function start(stack, action)
  local task = coroutine.create(action)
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
local function protect(f, a, b)
  if not coroutine then return pcall(f, a, b) end
  local function action() return f(a, b) end
  if tasks[coroutine.running() or false] and (not coroutine.isyieldable or coroutine.isyieldable()) then
    return coroutine.yield(tasks, action)
  end
  if hasRoom(HEADROOM) then return shallow(f, a, b) end
  local stack = {}
  return drive(stack, start(stack, action))
end

return { blocksYields = blocksYields, protect = protect, shallow = shallow }
