-- Before arrays 7.2.1 these imports were curried.
-- @unless Data.Function.Uncurried

local foldl1Impl = moonegg.import("data_array_nonempty_internal").foldl1Impl
local foldr1Impl = moonegg.import("data_array_nonempty_internal").foldr1Impl
local traverse1Impl = moonegg.import("data_array_nonempty_internal").traverse1Impl

return {
  foldr1Impl = function(f) return function(xs) return foldr1Impl(f, xs) end end,
  foldl1Impl = function(f) return function(xs) return foldl1Impl(f, xs) end end,
  traverse1Impl = function(apply) return function(map) return function(f)
    return traverse1Impl(apply, map, f)
  end end end,
}
