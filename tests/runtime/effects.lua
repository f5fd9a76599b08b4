-- Exceptions, objects, and the curried imports of older releases of arrays.

local support = require("support")
local expect, identity, import = support.expect, support.identity, support.import

local Exception = import("Effect.Exception", "errorWithName message throwException catchException")
local function caught(action)
  return Exception.catchException(function(value) return function() return value end end)(action)()
end

local failure = Exception.errorWithName("out of tea")("KettleError")
assert(caught(Exception.throwException(failure)) == failure)
expect({ pcall(Exception.throwException(failure)) }, { false, "KettleError: out of tea" })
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

-- Where `pcall` lets a yield through, so does a deep handler, and other coroutines do not make a shallow one deep.
if coroutine.wrap(function() return pcall(coroutine.yield, "through") end)() == "through" then
  local deep = coroutine.wrap(nested)
  expect(deep(500, nil, function() return coroutine.yield("asking") end), "asking")
  expect(deep(7), 507)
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
