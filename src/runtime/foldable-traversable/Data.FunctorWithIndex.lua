return {
  mapWithIndexArray = function(f) return function(xs)
    local count = #xs
    local result = moonegg.reserve(count)
    for i = 1, count do result[i] = moonegg.stored(f(moonegg.int_sub(i, 1))(moonegg.loaded(xs[i]))) end
    return result
  end end,
}
