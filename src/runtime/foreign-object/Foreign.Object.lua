-- An Object is a table with string keys. It is traversed in sorted order, since that of `pairs` varies.

-- @opaque @total
local function sortedKeys(object)
  local keys, count = {}, 0
  for key in pairs(object) do
    count = count + 1
    keys[count] = key
  end
  table.sort(keys)
  return keys
end

-- @opaque @total
local function copy(object)
  local result = {}
  for key, value in pairs(object) do result[key] = value end
  return result
end

-- @opaque @total @range 0 2147483647
local function size(object)
  local count = 0
  for _ in pairs(object) do count = count + 1 end
  return count
end

local function lookup(absent, present, key, object)
  local value = object[key]
  if value == nil then return absent end
  return present(moonegg.pin(value))
end

local function mapWithKey(object, f)
  local result, keys = {}, sortedKeys(object)
  for i = 1, #keys do
    local key = keys[i]
    result[key] = moonegg.stored(f(key)(object[key]))
  end
  return result
end

-- Stands for `Nothing` in a fold that may stop.
local stop = {}

return {
  empty = {},
  size = size,
  keys = sortedKeys,
  runST = function(action) return action() end,
  _copyST = function(object) return function() return copy(object) end end,
  _lookup = lookup,
  _mapWithKey = mapWithKey,
  _fmapObject = function(object, f) return mapWithKey(object, function(_) return f end) end,

  _lookupST = function(absent, present, key, object)
    return function() return lookup(absent, present, key, object) end
  end,

  _foldM = function(bind) return function(f) return function(initial) return function(object)
    local total, keys = initial, sortedKeys(object)
    for i = 1, #keys do
      local key = keys[i]
      total = bind(total)(function(previous) return f(previous)(key)(object[key]) end)
    end
    return total
  end end end end,

  _foldSCObject = function(object, initial, f, fromMaybe)
    local total, keys = initial, sortedKeys(object)
    for i = 1, #keys do
      local key = keys[i]
      local outcome = fromMaybe(stop)(f(total)(key)(object[key]))
      if outcome == stop then return total end
      total = moonegg.pin(outcome)
    end
    return total
  end,

  all = function(holds) return function(object)
    local keys = sortedKeys(object)
    for i = 1, #keys do
      local key = keys[i]
      if not holds(key)(object[key]) then return false end
    end
    return true
  end end,

  toArrayWithKey = function(f) return function(object)
    local result = sortedKeys(object)
    for i = 1, #result do
      local key = result[i]
      result[i] = moonegg.stored(f(key)(object[key]))
    end
    return result
  end end,
}
