local charAt = moonegg.import("units").charAt
local indexOf = moonegg.import("key_order").indexOf
local length = moonegg.import("units").length
local tagOf = moonegg.import("js_value").tagOf
local undefined = moonegg.import("js_value").undefined

-- The property that a String or an Int names, or `undefined`.
-- @opaque @total @splits
local function property(key, value)
  local tag, found = tagOf(value), nil
  if tag == "Array" or tag == "String" then
    local index = type(key) == "number" and key or indexOf(key)
    if tag == "Array" then
      found = key == "length" and #value or index and value[index + 1]
    else
      found = key == "length" and length(value) or index and charAt(value, index)
    end
    if not index and key ~= "length" then found = nil end
  elseif type(value) == "table" then
    found = value[type(key) == "number" and string.format("%d", key) or key]
  end
  if found == nil then return undefined end
  return found
end

local function has(key, value) return property(key, value) ~= undefined end

return {
  unsafeHasOwnProperty = has,
  unsafeHasProperty = has,

  unsafeReadPropImpl = function(failure, succeed, key, value)
    if value == nil or value == moonegg.placeholder or value == undefined then return failure end
    return succeed(moonegg.loaded(property(key, value)))
  end,
}
