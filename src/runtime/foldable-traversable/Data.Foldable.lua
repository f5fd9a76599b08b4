return {
  foldrArray = function(f) return function(initial) return function(xs)
    local total = initial
    for i = #xs, 1, -1 do total = f(moonegg.loaded(xs[i]))(total) end
    return total
  end end end,

  foldlArray = function(f) return function(initial) return function(xs)
    local total = initial
    for i = 1, #xs do total = f(total)(moonegg.loaded(xs[i])) end
    return total
  end end end,
}
