return {
  mapWithIndexArray = function(f) return function(xs)
    local result = {}
    for i = 1, #xs do result[i] = moonegg.stored(f(moonegg.int_sub(i, 1))(xs[i])) end
    return result
  end end,
}
