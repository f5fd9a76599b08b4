return {
  arrayApply = function(fs) return function(xs)
    local result, length, count = {}, #xs, 0
    for i = 1, #fs do
      local f = fs[i]
      for j = 1, length do result[count + j] = moonegg.stored(f(moonegg.loaded(xs[j]))) end
      count = count + length
    end
    return result
  end end,
}
