-- A Json is the Boolean, Number, String, Array or Object itself.

local isArray = moonegg.import("key_order").isArray
local keysOf = moonegg.import("key_order").keysOf
local newObject = moonegg.import("key_order").newObject
local precedes = moonegg.import("key_order").precedes
local stringify = moonegg.import("json_print").stringify

local null = moonegg.placeholder

-- @cheap
local typeOf = type

-- An empty table that was not made as an Object would pass for an Array.
-- @opaque @total
local function asObject(object)
  return next(object) == nil and newObject() or object
end

-- @opaque @total
local function asArray(array)
  return array[1] == nil and {} or array
end

local ranks = { ["nil"] = 1, boolean = 2, number = 3, string = 4 }

-- @opaque @total
local function rankOf(json)
  return json == null and 1 or ranks[type(json)] or isArray(json) and 5 or 6
end

-- Pushes the pairs that decide between two containers, the first on top. Where they differ in shape, the last
-- pair is two numbers that say which is less.
-- @opaque
local function pushMembers(a, b, pending, top)
  local function push(x, y)
    pending[top + 1], pending[top + 2], top = x, y, top + 2
  end
  if isArray(a) then
    push(#a, #b)
    for i = math.min(#a, #b), 1, -1 do push(a[i], b[i]) end
    return top
  end
  local keys, others = keysOf(a), keysOf(b)
  if #keys == #others then
    local union = {}
    for i = 1, #keys do union[i] = keys[i] end
    for i = 1, #others do
      if a[others[i]] == nil then union[#union + 1] = others[i] end
    end
    table.sort(union, precedes)
    for i = #union, 1, -1 do
      local x, y = a[union[i]], b[union[i]]
      if x == nil then push(0, 1) elseif y == nil then push(1, 0) else push(x, y) end
    end
  end
  push(#keys, #others)
  return top
end

-- -1, 0 or 1.
-- @opaque @total @range -1 1
local function compare(a, b)
  local pending, top = nil, 0
  while true do
    local rank, other = rankOf(a), rankOf(b)
    if rank ~= other then return rank < other and -1 or 1 end
    if rank >= 5 then
      pending = pending or {}
      top = pushMembers(a, b, pending, top)
    elseif a ~= b and rank > 1 then
      local isLess = rank == 2 and b or rank == 3 and a < b or rank == 4 and precedes(a, b)
      return isLess and -1 or 1
    end
    if top == 0 then return 0 end
    a, b, top = pending[top - 1], pending[top], top - 2
  end
end

-- @opaque @total
local function spaces(count)
  return string.rep(" ", math.max(0, math.min(count, 10)))
end

local function same(value) return moonegg.coerce(value) end

return {
  jsonNull = moonegg.null,
  fromBoolean = same,
  fromNumber = same,
  fromString = same,
  fromArray = asArray,
  fromObject = asObject,
  stringify = function(json) return stringify(json, "") end,
  stringifyWithIndent = function(width) return function(json) return stringify(json, (spaces(width))) end end,

  _caseJson = function(onNull, onBoolean, onNumber, onString, onArray, onObject, json)
    local kind = typeOf(json)
    if kind == "table" then
      if isArray(json) then return onArray(moonegg.coerce(json)) end
      return onObject(moonegg.coerce(json))
    end
    if kind == "number" then return onNumber(moonegg.number(moonegg.coerce(json))) end
    if kind == "boolean" then return onBoolean(moonegg.coerce(json)) end
    if kind == "string" and json ~= moonegg.placeholder then return onString(moonegg.coerce(json)) end
    return onNull(moonegg.unit)
  end,

  _compare = function(equal, greater, less, a, b)
    local sign = compare(a, b)
    if sign == 0 then return equal end
    if sign < 0 then return less end
    return greater
  end,
}
