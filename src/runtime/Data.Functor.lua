return {
  arrayMap = function(f) return function(xs)
    local result = {}
    for i = 1, #xs do result[i] = moonegg.stored(f(xs[i])) end
    return result
  end end,
}
