-- Values to text, as by `JSON.stringify`. It keeps its own stack, so any depth is safe.

local decode = moonegg.import("utf8").decode
local isLuajit = moonegg.import("globals").isLuajit
local isArray = moonegg.import("key_order").isArray
local keysOf = moonegg.import("key_order").keysOf
local newError = moonegg.import("errors").newError
local throw = moonegg.import("errors").throw
local toString = moonegg.import("decimal").toString

local byte, concat, find, format, gsub, rep = string.byte, table.concat, string.find, string.format, string.gsub,
  string.rep

local null = moonegg.placeholder

local escapes = {
  ['"'] = '\\"', ["\\"] = "\\\\", ["\b"] = "\\b", ["\f"] = "\\f", ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t",
}

-- @opaque @total
local function escape(character)
  return escapes[character] or format("\\u%04x", (decode(character, 1)))
end

-- Whether it has no quote, backslash or control character, and no byte that could start a surrogate.
-- @opaque @total
local function isPlain(s)
  if not isLuajit then return not find(s, "[^]-\236 !#-[\238-\255]") end
  for i = 1, #s do
    local c = byte(s, i)
    if c < 32 or c == 34 or c == 92 or c == 237 then return false end
  end
  return true
end

-- @opaque @total
local function quote(s)
  if not isPlain(s) then
    s = gsub(s, "[^]-\255 !#-[]", escape)
    if find(s, "\237", 1, true) then s = gsub(s, "\237[\160-\191][\128-\191]", escape) end
  end
  return '"' .. s .. '"'
end

-- Only other Lua can make a table that holds itself, so this is asked rarely, of the stack as a whole.
-- @opaque
local function refuseCycle(outer, top, container)
  for i = 1, top, 3 do
    if outer[i] == container then throw(newError("TypeError", "Converting circular structure to JSON")) end
  end
end

-- `indent` is the text of one level, or "" for a single line.
-- @opaque @pure
local function stringify(value, indent)
  local out, count, labels = {}, 0, {}
  local colon, newline = ":", ""
  if indent ~= "" then colon, newline = ": ", "\n" end
  -- The innermost open container, its keys unless it is an array, and how many of its members are written.
  local container, keys, written = false, false, 0
  local outer, top, nextCheck = {}, 0, 3000
  local comma = ","
  while true do
    local kind = type(value)
    count = count + 1
    if kind == "string" then
      out[count] = value == null and "null" or quote(value)
    elseif kind == "number" then
      out[count] = value - value == 0 and toString(value + 0.0) or "null"
    elseif kind == "boolean" then
      out[count] = value and "true" or "false"
    elseif kind ~= "table" then
      out[count] = "null"
    elseif next(value) == nil then
      out[count] = isArray(value) and "[]" or "{}"
    else
      outer[top + 1], outer[top + 2], outer[top + 3], top = container, keys, written, top + 3
      if top >= nextCheck then
        refuseCycle(outer, top, value)
        nextCheck = top * 2
      end
      container, keys, written = value, value[1] == nil and keysOf(value), 0
      if indent ~= "" then
        newline = "\n" .. rep(indent, top / 3)
        comma = "," .. newline
      end
      out[count] = (keys and "{" or "[") .. newline
    end

    while true do
      if not container then return concat(out) end
      local member = (keys or container)[written + 1]
      if member ~= nil then
        if written > 0 then
          count = count + 1
          out[count] = comma
        end
        written, value = written + 1, member
        if keys then
          local label = labels[member]
          if not label then
            label = quote(member) .. colon
            labels[member] = label
          end
          count = count + 1
          out[count], value = label, container[member]
        end
        break
      end
      count, top = count + 1, top - 3
      if indent ~= "" then
        newline = "\n" .. rep(indent, top / 3)
        comma = "," .. newline
      end
      out[count] = newline .. (keys and "}" or "]")
      container, keys, written = outer[top + 1], outer[top + 2], outer[top + 3]
    end
  end
end

return { stringify = stringify }
