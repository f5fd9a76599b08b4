local copy = moonegg.import("key_order").copy
local copyArray = moonegg.import("array").copy
local keysOf = moonegg.import("key_order").keysOf
local newLike = moonegg.import("key_order").newLike
local newObject = moonegg.import("key_order").newObject
local size = moonegg.import("key_order").size

local function lookup(absent, present, key, object)
  local value = object[key]
  if value == nil then return absent end
  return present(moonegg.loaded(moonegg.pin(value)))
end

local function mapWithKey(object, f)
  local keys = keysOf(object)
  local result = newLike(object)
  for i = 1, #keys do
    local key = keys[i]
    result[key] = moonegg.stored(f(key)(moonegg.loaded(object[key])))
  end
  return result
end

-- Stands for `Nothing` in a fold that may stop.
local stop = {}

return {
  empty = newObject(),
  size = size,
  keys = function(object) return copyArray((keysOf(object))) end,
  runST = function(action) return action() end,
  _copyST = function(object) return function() return copy(object) end end,
  _lookup = lookup,
  _mapWithKey = mapWithKey,
  _fmapObject = function(object, f) return mapWithKey(object, function(_) return f end) end,

  _lookupST = function(absent, present, key, object)
    return function() return lookup(absent, present, key, object) end
  end,

  _foldM = function(bind) return function(f) return function(initial) return function(object)
    local total, keys = initial, keysOf(object)
    for i = 1, #keys do
      local key = keys[i]
      total = bind(total)(function(previous) return f(previous)(key)(moonegg.loaded(object[key])) end)
    end
    return total
  end end end end,

  _foldSCObject = function(object, initial, f, fromMaybe)
    local total, keys = initial, keysOf(object)
    for i = 1, #keys do
      local key = keys[i]
      local outcome = fromMaybe(stop)(f(total)(key)(moonegg.loaded(object[key])))
      if outcome == stop then return total end
      total = moonegg.pin(outcome)
    end
    return total
  end,

  all = function(holds) return function(object)
    local keys = keysOf(object)
    for i = 1, #keys do
      local key = keys[i]
      if not holds(key)(moonegg.loaded(object[key])) then return false end
    end
    return true
  end end,

  toArrayWithKey = function(f) return function(object)
    local result = copyArray((keysOf(object)))
    for i = 1, #result do
      local key = result[i]
      result[i] = moonegg.stored(f(key)(moonegg.loaded(object[key])))
    end
    return result
  end end,
}
