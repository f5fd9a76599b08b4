-- Exceptions, objects, and the curried imports of older releases of arrays.

local support = require("support")
local expect, identity, import = support.expect, support.identity, support.import

local Exception = import("Effect.Exception", "errorWithName message throwException catchException")
local function caught(action)
  return Exception.catchException(function(value) return function() return value end end)(action)()
end

local failure = Exception.errorWithName("out of tea")("KettleError")
assert(caught(Exception.throwException(failure)) == failure)
local succeeded, raised = pcall(Exception.throwException(failure))
assert(not succeeded and raised == failure)
expect({ tostring(raised), "oh, " .. raised }, { "KettleError: out of tea", "oh, KettleError: out of tea" })
expect(Exception.message(caught(function() error("from Lua", 0) end)), "from Lua")

-- Deeper than PUC Lua nests `pcall`. Only the handler at `catcher` keeps the exception.
local function nested(depth, catcher, innermost)
  if depth == 0 then return innermost() end
  local function handler(value)
    return depth == catcher and function() return value == failure and 0 end or Exception.throwException(value)
  end
  return Exception.catchException(handler)(function() return nested(depth - 1, catcher, innermost) + 1 end)()
end

expect(nested(2000, nil, function() return 0 end), 2000)
for _, catcher in ipairs({ 1, 1000, 1990 }) do
  expect(nested(2000, catcher, Exception.throwException(failure)), 2000 - catcher)
end
assert(Exception.message(caught(function() nested(math.huge) end)):find("stack overflow"))

-- What Lua code raises comes back to it as it was.
for _, value in ipairs({ { code = 404 }, { message = "text" }, "text", 7, false, io.stdout }) do
  local rethrow = Exception.catchException(Exception.throwException)
  assert(select(2, pcall(rethrow(rethrow(function() error(value, 0) end)))) == select(2, pcall(error, value, 0)))
end

-- A handler lets a yield through at any depth, and catches what is raised after it.
for _, depth in ipairs({ 1, 3, 500 }) do
  local task = coroutine.wrap(nested)
  expect(task(depth, nil, function() return coroutine.yield("asking") end), "asking")
  expect(task(7), depth + 7)
  task = coroutine.wrap(nested)
  task(depth, 1, function() return Exception.throwException(coroutine.yield())() end)
  expect(task(failure), depth - 1)
end

-- Code that waits for an event has the running coroutine resumed.
local waiting, sum
local function await()
  waiting = coroutine.running()
  return coroutine.yield()
end
coroutine.wrap(function() sum = nested(2, nil, await) + await() + nested(1, nil, await) end)()
for event = 1, 3 do assert(coroutine.resume(waiting, event * 100)) end
expect(sum, 603)

-- Where `pcall` lets a yield through, other coroutines do not make a shallow handler deep.
if coroutine.wrap(function() return pcall(coroutine.yield, "through") end)() == "through" then
  for _ = 1, 300 do
    local task = coroutine.create(caught)
    assert(select(2, coroutine.resume(task, function() coroutine.yield((coroutine.running())) end)) == task)
  end
end

local Object = import("Foreign.Object", "keys size _lookup")
local object = { b = false, a = 1, [""] = 2, ab = 3 }
expect(Object.keys(object), { "", "a", "ab", "b" })
expect(Object.size(object), 4)
expect(Object._lookup("absent", identity, "b", object), false)

local Array = import("Data.Array", "range indexImpl _updateAt", "arrays-7.1.0")
expect(Array.indexImpl(identity)(false)(Array.range(5)(1))(1), 4)
expect(Array._updateAt(identity)(false)(0)(9)({ 1, 2 }), { 9, 2 })

local ST = import("Data.Array.ST", "thaw splice", "v7.1.0")
local buffer = ST.thaw({ 1, 2, 3 })()
expect({ ST.splice(-2)(1)({ 8, 9 })(buffer)(), buffer }, { { 2 }, { 1, 8, 9, 3 } })
