local traverse = moonegg.import("array").traverse

return {
  foldr1Impl = function(f, xs)
    local length = #xs
    local total = xs[length]
    for i = length - 1, 1, -1 do total = f(xs[i])(total) end
    return total
  end,

  foldl1Impl = function(f, xs)
    local total = xs[1]
    for i = 2, #xs do total = f(total)(xs[i]) end
    return total
  end,

  traverse1Impl = function(apply, map, f) return function(xs) return traverse(apply, map, f, xs, 1, #xs) end end,
}
