return {
  arrayBind = function(xs) return function(f)
    local result, count = {}, 0
    for i = 1, #xs do
      local ys = f(xs[i])
      local length = #ys
      for j = 1, length do result[count + j] = ys[j] end
      count = count + length
    end
    return result
  end end,
}
