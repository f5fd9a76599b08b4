-- Before arrays 7.2.1 these imports were curried.
-- @unless Control.Monad.ST.Uncurried

local peekImpl = moonegg.import("data_array_st_partial").peekImpl
local pokeImpl = moonegg.import("data_array_st_partial").pokeImpl

return {
  peekImpl = function(index) return function(xs) return function() return peekImpl(index, xs) end end end,
  pokeImpl = function(index) return function(x) return function(xs)
    return function() return pokeImpl(index, x, xs) end
  end end end,
}
