-- An EventEmitter has the `names` of its events in order, and an array of `listeners` for each. An array is replaced
-- and never changed, so an event goes to those that were listening when it began.

local copy = moonegg.import("array").copy
local throw = moonegg.import("errors").throw

local unit = moonegg.unit

-- @opaque
local function newEmitter()
  return { names = {}, listeners = {}, maxListeners = 10 }
end

local emit

-- @opaque
local function removeWhere(emitter, name, field, wanted)
  local listeners = copy(emitter.listeners[name] or {})
  local place = #listeners
  while place > 0 and listeners[place][field] ~= wanted do place = place - 1 end
  if place == 0 then return end
  local removed = table.remove(listeners, place)
  emitter.listeners[name] = listeners[1] and listeners
  for i = 1, listeners[1] and 0 or #emitter.names do
    if emitter.names[i] == name then table.remove(emitter.names, i) end
  end
  emit(emitter, "removeListener", name, removed.callback)
end

-- Whether anything was listening.
-- @opaque
function emit(emitter, name, ...)
  local listeners = emitter.listeners[name]
  if not listeners then return name == "error" and throw((...)) end
  for i = 1, #listeners do
    local listener = listeners[i]
    if not listener.isSpent then
      if listener.once then
        listener.isSpent = true
        removeWhere(emitter, name, "once", listener.once)
      end
      listener.callback(...)
    end
  end
  return true
end

-- A stream learns of its listeners through `onListen`.
-- @opaque
local function listen(emitter, name, callback, isOnce, isFirst)
  emit(emitter, "newListener", name, callback)
  local listeners = copy(emitter.listeners[name] or {})
  if #listeners == 0 then emitter.names[#emitter.names + 1] = name end
  table.insert(listeners, isFirst and 1 or #listeners + 1, { callback = callback, once = isOnce and {} })
  emitter.listeners[name] = listeners
  if emitter.onListen then emitter.onListen(emitter, name) end
  return unit
end

-- @opaque
local function unlisten(emitter, name, callback)
  removeWhere(emitter, name, "callback", callback)
  return unit
end

return { emit = emit, listen = listen, newEmitter = newEmitter, unlisten = unlisten }
