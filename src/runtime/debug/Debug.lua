local describe = moonegg.import("errors").describe
local elapsed = moonegg.import("clock").elapsed
local keysOf = moonegg.import("key_order").keysOf
local tagOf = moonegg.import("js_value").tagOf
local toString = moonegg.import("decimal").toString
local writeLine = moonegg.import("output").writeLine

local DEEPEST = 100

local escapes = { ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t", ["\\"] = "\\\\", ["'"] = "\\'" }

-- On one line, in the manner of node. `open` has the tables that are being written.
-- @opaque
local function inspect(value, open, depth)
  local tag = tagOf(value)
  if tag == "String" then return "'" .. string.gsub(value, "[\n\r\t\\']", escapes) .. "'" end
  if tag == "Number" then return 1 / value == -math.huge and "-0" or toString(value + 0.0) end
  if tag == "Null" then return "null" end
  if tag == "Undefined" then return "undefined" end
  if tag == "Function" then return "[Function (anonymous)]" end
  if tag == "Error" then return describe(value) end
  if type(value) ~= "table" then return tostring(value) end
  if open[value] then return "[Circular]" end
  if depth == DEEPEST then return "[" .. tag .. "]" end

  open[value] = true
  local parts, opener, closer = {}, "{", "}"
  if tag == "Array" then
    opener, closer = "[", "]"
    for i = 1, #value do parts[i] = inspect(value[i], open, depth + 1) end
  else
    for i, key in ipairs(keysOf(value)) do
      local label = string.find(key, "^[A-Za-z_][A-Za-z0-9_]*$") and key or inspect(key)
      parts[i] = label .. ": " .. inspect(value[key], open, depth + 1)
    end
  end
  open[value] = nil
  return #parts == 0 and opener .. closer or opener .. " " .. table.concat(parts, ", ") .. " " .. closer
end

-- @opaque
local function display(value)
  return tagOf(value) == "String" and value or inspect(value, {}, 0)
end

-- @opaque
local function since(start)
  local hundredths = math.floor((elapsed() - start) * 100 + 0.5)
  return string.format("%d.%02dms", math.floor(hundredths / 100), hundredths % 100)
end

return {
  _debugger = function(continue) return continue(moonegg.unit) end,

  _trace = function(value, continue)
    writeLine(moonegg.string_wellformed(display(value)))
    return continue(moonegg.unit)
  end,

  _spy = function(tag, value)
    writeLine(moonegg.string_wellformed(tag .. ": " .. display(value)))
    return value
  end,

  _traceTime = function(label, compute)
    local start = elapsed()
    local result = compute(moonegg.unit)
    writeLine(moonegg.string_wellformed(label .. " took " .. since(start)))
    return result
  end,
}
