return {
  peekImpl = function(index, xs) return moonegg.loaded(xs[moonegg.int_add(index, 1)]) end,

  pokeImpl = function(index, x, xs)
    xs[moonegg.int_add(index, 1)] = moonegg.stored(x)
    return moonegg.unit
  end,
}
