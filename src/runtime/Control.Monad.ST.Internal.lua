return {
  map_ = function(f) return function(action) return function() return f(action()) end end end,
  pure_ = function(x) return function() return x end end,
  bind_ = function(action) return function(f) return function() return f(action())() end end end,
  run = function(action) return action() end,

  ["while"] = function(condition) return function(action) return function()
    while condition() do action() end
    return moonegg.unit
  end end end,

  ["for"] = function(low) return function(high) return function(f) return function()
    for i = low, moonegg.int_sub(high, 1) do f(i)() end
    return moonegg.unit
  end end end end,

  foreach = function(xs) return function(f) return function()
    for i = 1, #xs do f(xs[i])() end
    return moonegg.unit
  end end end,

  new = function(x) return function() return { value = x } end end,
  read = function(ref) return function() return ref.value end end,

  modifyImpl = function(f) return function(ref) return function()
    local outcome = f(ref.value)
    ref.value = moonegg.record_get(outcome, "state")
    return moonegg.record_get(outcome, "value")
  end end end,

  write = function(x) return function(ref) return function()
    ref.value = x
    return x
  end end end,
}
