local copy = moonegg.import("array").copy
local emit = moonegg.import("emitter").emit
local listen = moonegg.import("emitter").listen
local newEmitter = moonegg.import("emitter").newEmitter
local unlisten = moonegg.import("emitter").unlisten

-- @opaque @total
local function emitterOf(emitter)
  return function(...) return emit(emitter, ...) end
end

-- @opaque @range 0 2147483647
local function listenerCount(emitter, name)
  return #(emitter.listeners[name] or "")
end

return {
  new = function() return newEmitter() end,
  unsafeEmitFn = emitterOf,
  unsafeOn = function(emitter, name, callback) return listen(emitter, name, callback, false, false) end,
  unsafeOnce = function(emitter, name, callback) return listen(emitter, name, callback, true, false) end,
  unsafePrependListener = function(emitter, name, callback) return listen(emitter, name, callback, false, true) end,
  unsafePrependOnceListener = function(emitter, name, callback) return listen(emitter, name, callback, true, true) end,
  unsafeOff = unlisten,
  listenerCountImpl = listenerCount,
  eventNamesImpl = function(emitter) return copy(emitter.names) end,
  getMaxListenersImpl = function(emitter) return emitter.maxListeners end,

  setMaxListenersImpl = function(emitter, count)
    emitter.maxListeners = count
    return moonegg.unit
  end,

  symbolOrStr = function(onSymbol, onString, name)
    if type(name) == "string" then return onString(moonegg.coerce(name)) end
    return onSymbol(moonegg.coerce(name))
  end,
}
