local tagOf = moonegg.import("js_value").tagOf
local undefined = moonegg.import("js_value").undefined

local types = {
  Boolean = "boolean", Function = "function", Number = "number", String = "string", Undefined = "undefined",
}

return {
  tagOf = tagOf,
  typeOf = function(value) return types[tagOf(value)] or "object" end,
  isNull = function(value) return value == nil or value == moonegg.placeholder end,
  isUndefined = function(value) return value == undefined end,
  isArray = function(value) return tagOf(value) == "Array" end,
}
