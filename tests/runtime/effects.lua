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
