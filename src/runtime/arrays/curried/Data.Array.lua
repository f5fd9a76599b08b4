-- Before arrays 7.2.1 these imports were curried.
-- @when range

local _deleteAt = moonegg.import("data_array")._deleteAt
local _insertAt = moonegg.import("data_array")._insertAt
local _updateAt = moonegg.import("data_array")._updateAt
local allImpl = moonegg.import("data_array").allImpl
local anyImpl = moonegg.import("data_array").anyImpl
local concat = moonegg.import("data_array").concat
local filterImpl = moonegg.import("data_array").filterImpl
local findIndexImpl = moonegg.import("data_array").findIndexImpl
local findLastIndexImpl = moonegg.import("data_array").findLastIndexImpl
local findMapImpl = moonegg.import("data_array").findMapImpl
local fromFoldableImpl = moonegg.import("data_array").fromFoldableImpl
local indexImpl = moonegg.import("data_array").indexImpl
local length = moonegg.import("data_array").length
local partitionImpl = moonegg.import("data_array").partitionImpl
local rangeImpl = moonegg.import("data_array").rangeImpl
local replicateImpl = moonegg.import("data_array").replicateImpl
local reverse = moonegg.import("data_array").reverse
local scanlImpl = moonegg.import("data_array").scanlImpl
local scanrImpl = moonegg.import("data_array").scanrImpl
local sliceImpl = moonegg.import("data_array").sliceImpl
local sortByImpl = moonegg.import("data_array").sortByImpl
local unconsImpl = moonegg.import("data_array").unconsImpl
local unsafeIndexImpl = moonegg.import("data_array").unsafeIndexImpl
local zipWithImpl = moonegg.import("data_array").zipWithImpl

return {
  fromFoldableImpl = function(foldr) return function(container) return fromFoldableImpl(foldr, container) end end,
  range = function(first) return function(last) return rangeImpl(first, last) end end,
  replicate = function(count) return function(x) return replicateImpl(count, x) end end,
  length = length,
  reverse = reverse,
  concat = concat,
  unconsImpl = function(empty) return function(nonEmpty) return function(xs)
    return unconsImpl(empty, nonEmpty, xs)
  end end end,
  indexImpl = function(just) return function(nothing) return function(xs) return function(index)
    return indexImpl(just, nothing, xs, index)
  end end end end,
  findMapImpl = function(nothing) return function(isJust) return function(f) return function(xs)
    return findMapImpl(nothing, isJust, f, xs)
  end end end end,
  findIndexImpl = function(just) return function(nothing) return function(matches) return function(xs)
    return findIndexImpl(just, nothing, matches, xs)
  end end end end,
  findLastIndexImpl = function(just) return function(nothing) return function(matches) return function(xs)
    return findLastIndexImpl(just, nothing, matches, xs)
  end end end end,
  _insertAt = function(just) return function(nothing) return function(index)
    return function(x) return function(xs) return _insertAt(just, nothing, index, x, xs) end end
  end end end,
  _deleteAt = function(just) return function(nothing) return function(index) return function(xs)
    return _deleteAt(just, nothing, index, xs)
  end end end end,
  _updateAt = function(just) return function(nothing) return function(index)
    return function(x) return function(xs) return _updateAt(just, nothing, index, x, xs) end end
  end end end,
  filter = function(keep) return function(xs) return filterImpl(keep, xs) end end,
  partition = function(matches) return function(xs) return partitionImpl(matches, xs) end end,
  scanl = function(f) return function(initial) return function(xs) return scanlImpl(f, initial, xs) end end end,
  scanr = function(f) return function(initial) return function(xs) return scanrImpl(f, initial, xs) end end end,
  sortByImpl = function(compare) return function(toInt) return function(xs)
    return sortByImpl(compare, toInt, xs)
  end end end,
  slice = function(from) return function(to) return function(xs) return sliceImpl(from, to, xs) end end end,
  zipWith = function(f) return function(xs) return function(ys) return zipWithImpl(f, xs, ys) end end end,
  any = function(matches) return function(xs) return anyImpl(matches, xs) end end,
  all = function(matches) return function(xs) return allImpl(matches, xs) end end,
  unsafeIndexImpl = function(xs) return function(index) return unsafeIndexImpl(xs, index) end end,
}
