-- An ST action is an Effect, and an STRef is a Ref.
return {
  pure_ = moonegg.import("effect").pureE,
  bind_ = moonegg.import("effect").bindE,
  ["while"] = moonegg.import("effect").whileE,
  ["for"] = moonegg.import("effect").forE,
  foreach = moonegg.import("effect").foreachE,
  new = moonegg.import("effect_ref").new,
  read = moonegg.import("effect_ref").read,
  modifyImpl = moonegg.import("effect_ref").modifyImpl,

  map_ = function(f) return function(action) return function() return f(action()) end end end,
  run = function(action) return action() end,

  write = function(x) return function(ref) return function()
    ref.value = x
    return x
  end end end,
}
