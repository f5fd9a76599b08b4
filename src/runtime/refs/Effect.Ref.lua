local function new(x) return function() return { value = x } end end

return {
  _new = new,
  new = new,
  read = function(ref) return function() return ref.value end end,

  newWithSelf = function(f) return function()
    local ref = { value = moonegg.unit }
    ref.value = f(ref)
    return ref
  end end,

  modifyImpl = function(f) return function(ref) return function()
    local outcome = f(ref.value)
    ref.value = moonegg.record_get(outcome, "state")
    return moonegg.record_get(outcome, "value")
  end end end,

  write = function(x) return function(ref) return function()
    ref.value = x
    return moonegg.unit
  end end end,
}
