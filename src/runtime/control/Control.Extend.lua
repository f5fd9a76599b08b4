local copyRange = moonegg.import("array").copyRange

return {
  arrayExtend = function(f) return function(xs)
    local result, length = {}, #xs
    for i = 1, length do result[i] = moonegg.stored(f(copyRange(xs, i, length))) end
    return result
  end end,
}
