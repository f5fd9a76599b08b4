local copy = moonegg.import("array").copy
local keysOf = moonegg.import("key_order").keysOf
local tagOf = moonegg.import("js_value").tagOf

-- @opaque @total
local function keys(value)
  local tag = tagOf(value)
  if tag == "Object" and type(value) == "table" then return copy(keysOf(value)) end
  local indices = {}
  if tag == "Array" then
    for i = 1, #value do indices[i] = string.format("%d", i - 1) end
  end
  return indices
end

return { unsafeKeys = keys }
