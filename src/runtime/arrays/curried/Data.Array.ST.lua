-- Before arrays 7.2.1 these imports were curried.
-- @when thaw

local freezeImpl = moonegg.import("data_array_st").freezeImpl
local lengthImpl = moonegg.import("data_array_st").lengthImpl
local new = moonegg.import("data_array_st").new
local peekImpl = moonegg.import("data_array_st").peekImpl
local pokeImpl = moonegg.import("data_array_st").pokeImpl
local popImpl = moonegg.import("data_array_st").popImpl
local pushAllImpl = moonegg.import("data_array_st").pushAllImpl
local shiftImpl = moonegg.import("data_array_st").shiftImpl
local sortByImpl = moonegg.import("data_array_st").sortByImpl
local spliceImpl = moonegg.import("data_array_st").spliceImpl
local thawImpl = moonegg.import("data_array_st").thawImpl
local toAssocArrayImpl = moonegg.import("data_array_st").toAssocArrayImpl
local unsafeFreezeImpl = moonegg.import("data_array_st").unsafeFreezeImpl
local unsafeThawImpl = moonegg.import("data_array_st").unsafeThawImpl
local unshiftAllImpl = moonegg.import("data_array_st").unshiftAllImpl

return {
  new = new,
  unsafeFreeze = function(xs) return function() return unsafeFreezeImpl(xs) end end,
  unsafeThaw = function(xs) return function() return unsafeThawImpl(xs) end end,
  freeze = function(xs) return function() return freezeImpl(xs) end end,
  thaw = function(xs) return function() return thawImpl(xs) end end,
  length = function(xs) return function() return lengthImpl(xs) end end,
  toAssocArray = function(xs) return function() return toAssocArrayImpl(xs) end end,
  shiftImpl = function(just) return function(nothing) return function(xs)
    return function() return shiftImpl(just, nothing, xs) end
  end end end,
  popImpl = function(just) return function(nothing) return function(xs)
    return function() return popImpl(just, nothing, xs) end
  end end end,
  sortByImpl = function(compare) return function(toInt) return function(xs)
    return function() return sortByImpl(compare, toInt, xs) end
  end end end,
  peekImpl = function(just) return function(nothing) return function(index) return function(xs)
    return function() return peekImpl(just, nothing, index, xs) end
  end end end end,
  poke = function(index) return function(x) return function(xs)
    return function() return pokeImpl(index, x, xs) end
  end end end,
  pushAll = function(ys) return function(xs) return function() return pushAllImpl(ys, xs) end end end,
  unshiftAll = function(ys) return function(xs) return function() return unshiftAllImpl(ys, xs) end end end,
  splice = function(start) return function(count) return function(ys) return function(xs)
    return function() return spliceImpl(start, count, ys, xs) end
  end end end end,
}
