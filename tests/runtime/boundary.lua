-- A `nil` goes into an array, and comes out of it, through each function of the runtime.

local support = require("support")
local expect, identity = support.expect, support.identity

local function pack(x) return { held = x } end
local function second(_) return identity end
local function nothing() end

for _, imported in ipairs({ "Data.Unit", "Data.Nullable" }) do
  local function import(module, names)
    return support.import(module, names, nil, imported .. " Data.Function.Uncurried")
  end
  local Array = import("Data.Array", [[replicateImpl indexImpl unsafeIndexImpl unconsImpl filterImpl partitionImpl
    findIndexImpl findLastIndexImpl findMapImpl anyImpl allImpl scanlImpl scanrImpl zipWithImpl sortByImpl _insertAt
    _updateAt fromFoldableImpl]])
  local ST = import("Data.Array.ST", "peekImpl pokeImpl pushImpl popImpl shiftImpl toAssocArrayImpl")
  local NonEmpty = import("Data.Array.NonEmpty.Internal", "foldl1Impl foldr1Impl traverse1Impl")
  local Foldable = import("Data.Foldable", "foldlArray foldrArray")
  local map = import("Data.Functor", "arrayMap").arrayMap
  local traverse = import("Data.Traversable", "traverseArrayImpl").traverseArrayImpl(identity)(identity)(identity)

  -- What a `nil` is after a stay in an array.
  local back = imported == "Data.Unit" and "false" or "nil"
  local function isBack(x)
    expect(x == false and "false" or x == nil and "nil" or x, back)
    return true
  end
  local function bothBack(x) return function(y) return isBack(x) and isBack(y) and nil end end
  local function three() return map(nothing)({ 1, 2, 3 }) end

  for _, xs in ipairs({
    three(), Array.replicateImpl(3, nil), traverse(nothing)({ 1, 2, 3 }),
    NonEmpty.traverse1Impl(identity, identity, nothing)({ 1, 2, 3 }),
    Array.scanlImpl(second, nil, three()), Array.scanrImpl(function() return nothing end, 0, three()),
    Array.zipWithImpl(bothBack, three(), three()), Array.filterImpl(isBack, three()),
    Array.partitionImpl(isBack, three()).yes, Array._updateAt(identity, false, 1, nil, three()),
    Array._insertAt(identity, false, 1, nil, Array.replicateImpl(2, nil)),
    Array.fromFoldableImpl(Foldable.foldrArray, three()),
    Array.sortByImpl(bothBack, function() return 0 end, three()),
  }) do
    expect(#xs, 3)
    map(isBack)(xs)
  end

  local xs = three()
  isBack(Array.indexImpl(pack, nil, xs, 1).held)
  isBack(Array.unsafeIndexImpl(xs, 2))
  isBack(Array.unconsImpl(error, function(x) return function() return x end end, xs))
  isBack(Foldable.foldlArray(second)(0)(xs))
  isBack(NonEmpty.foldl1Impl(second, xs))
  isBack(NonEmpty.foldr1Impl(second, xs))
  assert(Array.anyImpl(isBack, xs) and Array.allImpl(isBack, xs) and Array.findMapImpl(nil, identity, isBack, xs))
  expect({ Array.findIndexImpl(identity, -1, isBack, xs), Array.findLastIndexImpl(identity, -1, isBack, xs) }, { 0, 2 })
  traverse(isBack)(xs)
  NonEmpty.traverse1Impl(identity, identity, isBack)(xs)
  import("Data.FunctorWithIndex", "mapWithIndexArray").mapWithIndexArray(function() return isBack end)(xs)
  import("Control.Apply", "arrayApply").arrayApply({ isBack })(xs)
  import("Control.Bind", "arrayBind").arrayBind(xs)(function(x) return { isBack(x) } end)
  import("Effect", "foreachE").foreachE(xs)(function(x) return isBack(x) and nothing end)()
  import("Data.Eq", "eqArrayImpl").eqArrayImpl(bothBack)(xs)(xs)
  import("Data.Ord", "ordArrayImpl").ordArrayImpl(bothBack)(xs)(xs)
  import("Data.Show", "showArrayImpl").showArrayImpl(function(x) return isBack(x) and "" end)(xs)

  assert(ST.pushImpl(nil, xs) == 4 and ST.pokeImpl(0, nil, xs) and #xs == 4)
  isBack(ST.toAssocArrayImpl(xs)[4].value)
  isBack(ST.peekImpl(pack, nil, 3, xs).held)
  isBack(ST.popImpl(pack, nil, xs).held)
  isBack(ST.shiftImpl(pack, nil, xs).held)
  expect(#xs, 2)
end

-- `null` is not `false`, whether it is handed over itself or as an array holds it.
local Nullable = support.import("Data.Nullable", "null notNull nullable")
local stored = support.import("Data.Functor", "arrayMap", nil, "Data.Nullable").arrayMap(nothing)({ 1 })[1]
assert(Nullable.null == nil)
for _, case in ipairs({ { nil, "absent" }, { stored, "absent" }, { Nullable.notNull(false), "false" } }) do
  expect(Nullable.nullable(case[1], "absent", tostring), case[2])
end

-- Integers for Numbers.
local Number = support.import("Data.Number", "remainder min ceil")
expect({ Number.remainder(7)(0), Number.min(0)(0.0), Number.ceil(0) }, { 0 / 0, 0, 0 })
local show = support.import("Data.Show", "showNumberImpl").showNumberImpl
expect(show(tonumber("9007199254740993")), "9007199254740992.0")
