return {
  arrayMap = function(f) return function(xs)
    local count = #xs
    local result = moonegg.reserve(count)
    for i = 1, count do result[i] = moonegg.stored(f(moonegg.loaded(xs[i]))) end
    return result
  end end,
}
