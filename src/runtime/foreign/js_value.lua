-- How JavaScript would see a value.

local isArray = moonegg.import("key_order").isArray
local isError = moonegg.import("errors").isError
local newObject = moonegg.import("key_order").newObject

local null = moonegg.placeholder

-- What a missing property reads as.
local undefined = {}

local tags = { ["nil"] = "Null", boolean = "Boolean", number = "Number", string = "String", ["function"] = "Function" }

-- The runtime's own classes, such as Date, have a `jsTag` in their metatable.
-- @opaque @total
local function tagOf(value)
  if value == null then return "Null" end
  if type(value) ~= "table" then return tags[type(value)] or "Object" end
  if value == undefined then return "Undefined" end
  if isError(value) then return "Error" end
  local metatable = getmetatable(value)
  return type(metatable) == "table" and rawget(metatable, "jsTag") or isArray(value) and "Array" or "Object"
end

return {
  tagOf = tagOf,
  undefined = undefined,

  -- In a program that reaches this file, the linker makes each `{}` a call of this, to tell it from `[]`.
  emptyRecord = function() return newObject() end,
}
