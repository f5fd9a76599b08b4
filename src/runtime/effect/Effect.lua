return {
  pureE = function(x) return function() return x end end,
  bindE = function(action) return function(f) return function() return f(action())() end end end,

  untilE = function(action) return function()
    repeat local done = action() until done
    return moonegg.unit
  end end,

  whileE = function(condition) return function(action) return function()
    while condition() do action() end
    return moonegg.unit
  end end end,

  forE = function(low) return function(high) return function(f) return function()
    for i = low, moonegg.int_sub(high, 1) do f(i)() end
    return moonegg.unit
  end end end end,

  foreachE = function(xs) return function(f) return function()
    for i = 1, #xs do f(moonegg.loaded(xs[i]))() end
    return moonegg.unit
  end end end,
}
