-- The order of an Object's keys. An Object is a plain table, so the order is kept beside it, as a list.
--
-- A copy shares its original's list until one of them gains a key. A list may be out of date, because deleting
-- leaves the key in it and other Lua writes to the table directly, so it is checked whenever it is read.

local copyRange = moonegg.import("array").copyRange
local isLuajit = moonegg.import("globals").isLuajit

local byte, find, sort = string.byte, string.find, table.sort

local orders = setmetatable({}, { __mode = "k" })

local noKeys = { shared = true }

-- Stands for the list of a table that came from Lua, and of its copies.
local sorted = { shared = true }

local function precedes(a, b) return moonegg.string_lt(a, b) end

-- @opaque @total
local function sortedKeys(object, listed)
  local keys, count = {}, 0
  for key in pairs(object) do
    if not listed[key] and type(key) == "string" then
      count = count + 1
      keys[count] = key
    end
  end
  sort(keys, precedes)
  return keys
end

-- The keys that are present, each where it was last added, and then those that the list lacks.
-- @opaque @total
local function repaired(object, keys)
  local places, result, count = {}, {}, 0
  for i = 1, #keys do places[keys[i]] = i end
  for i = 1, #keys do
    local key = keys[i]
    if places[key] == i and object[key] ~= nil then
      count = count + 1
      result[count] = key
    end
  end
  local unlisted = sortedKeys(object, places)
  for i = 1, #unlisted do result[count + i] = unlisted[i] end
  return result
end

-- The number that a key spells, if JavaScript takes it for an array index.
-- @opaque @total
local function indexOf(key)
  local index = #key <= 10 and (key == "0" or find(key, "^[1-9]%d*$")) and tonumber(key)
  return index and index < 4294967295 and index
end

-- @opaque @total
local function withIndicesFirst(keys)
  local result, spellings, others = {}, {}, {}
  local count, isAscending = 0, true
  for i = 1, #keys do
    local key = keys[i]
    local index = indexOf(key)
    if index then
      if count > 0 and index < result[count] then isAscending = false end
      count = count + 1
      result[count], spellings[index] = index, key
    else
      others[i - count] = key
    end
  end
  if not isAscending then sort(result) end
  for i = 1, count do result[i] = spellings[result[i]] end
  for i = 1, #others do result[count + i] = others[i] end
  return result
end

-- @opaque @total @range 0 2147483647
local function size(object)
  local count = 0
  for _ in pairs(object) do count = count + 1 end
  return count
end

-- The keys in JavaScript's order. The caller must not change the list.
-- @opaque @total
local function keysOf(object)
  local listed = orders[object]
  if not listed or listed == sorted then return sortedKeys(object, noKeys) end
  local count = #listed
  local isCurrent, hasNumerals = size(object) == count, false
  for i = 1, count do
    if object[listed[i]] == nil then isCurrent = false end
  end
  for i = (listed.scanned or 0) + 1, count do
    local initial = byte(listed[i]) or 0
    if initial <= 57 and initial >= 48 then hasNumerals = true end
  end
  -- For a short list, remembering would cost more than scanning again.
  if count > 8 and not hasNumerals then listed.scanned = count end
  if isCurrent and not hasNumerals then return listed end
  local keys = isCurrent and listed or repaired(object, listed)
  if hasNumerals then keys = withIndicesFirst(keys) end
  orders[object] = keys
  return keys
end

-- @opaque @total
local function newObject()
  local object = {}
  orders[object] = noKeys
  return object
end

-- An empty table, which is to get the keys of `original`. Growing it would cost PUC Lua more than filling it, and a
-- constructor makes room for its fields, rounded up to a power of two, even if they are nil.
-- @opaque @total
local function newLike(original)
  local keys = orders[original] or sorted
  local count = isLuajit and 0 or #keys
  -- luacheck: ignore 314
  local object = count == 0 and {}
    or count < 4 and { _ = nil, _ = nil, _ = nil }
    or count < 8 and { _ = nil, _ = nil, _ = nil, _ = nil, _ = nil }
    or { _ = nil, _ = nil, _ = nil, _ = nil, _ = nil, _ = nil, _ = nil, _ = nil, _ = nil }
  keys.shared, orders[object] = true, keys
  return object
end

-- @opaque @total
local function copy(original)
  local object = newLike(original)
  for key, value in pairs(original) do object[key] = value end
  return object
end

-- To be called just before `object` gets a key that it lacks.
-- @opaque
local function add(object, key)
  local keys = orders[object] or sorted
  if keys == noKeys then
    keys = { nil, nil, nil, nil }
    orders[object] = keys
  elseif keys.shared then
    local removed = keys.removed
    keys = keys == sorted and sortedKeys(object, noKeys) or copyRange(keys, 1, #keys)
    if removed then keys.removed = removed end
    orders[object] = keys
  end
  keys[#keys + 1] = key
end

-- @opaque
local function delete(object, key)
  if object[key] == nil then return end
  object[key] = nil
  local keys = orders[object]
  if not keys or not keys[1] then return end
  keys.removed = (keys.removed or 0) + 1
  if keys.removed > #keys / 2 + 8 then orders[object] = repaired(object, keys) end
end

-- Whether a table is an Array, and not an Object or a record. An empty one is, unless it was made as an Object.
-- @opaque @total
local function isArray(value)
  return value[1] ~= nil or not orders[value] and next(value) == nil
end

return {
  add = add,
  copy = copy,
  delete = delete,
  indexOf = indexOf,
  isArray = isArray,
  keysOf = keysOf,
  newLike = newLike,
  newObject = newObject,
  noKeys = noKeys,
  orders = orders,
  precedes = precedes,
  size = size,
}
