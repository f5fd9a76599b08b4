local stringify = moonegg.import("json_print").stringify
local tagOf = moonegg.import("js_value").tagOf

return {
  unsafeStringify = function(value)
    local tag = tagOf(value)
    if tag == "Function" or tag == "Undefined" then return "undefined" end
    return stringify(value, "  ")
  end,
}
