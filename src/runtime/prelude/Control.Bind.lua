return {
  arrayBind = function(xs) return function(f)
    local result, count = {}, 0
    for i = 1, #xs do
      local ys = f(moonegg.loaded(xs[i]))
      for j = 1, #ys do
        count = count + 1
        result[count] = ys[j]
      end
    end
    return result
  end end,
}
