return {
  new = function() return {} end,

  peekImpl = function(just) return function(nothing) return function(key) return function(object) return function()
    local value = object[key]
    if value == nil then return nothing end
    return just(moonegg.pin(value))
  end end end end end,

  poke = function(key) return function(value) return function(object) return function()
    object[key] = moonegg.stored(value)
    return object
  end end end end,

  delete = function(key) return function(object) return function()
    object[key] = nil
    return object
  end end end,
}
