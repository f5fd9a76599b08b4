local add = moonegg.import("key_order").add
local delete = moonegg.import("key_order").delete
local newObject = moonegg.import("key_order").newObject

return {
  new = function() return newObject() end,

  peekImpl = function(just) return function(nothing) return function(key) return function(object) return function()
    local value = object[key]
    if value == nil then return nothing end
    return just(moonegg.loaded(moonegg.pin(value)))
  end end end end end,

  poke = function(key) return function(value) return function(object) return function()
    if object[key] == nil then add(object, key) end
    object[key] = moonegg.stored(value)
    return object
  end end end end,

  delete = function(key) return function(object) return function()
    delete(object, key)
    return object
  end end end,
}
