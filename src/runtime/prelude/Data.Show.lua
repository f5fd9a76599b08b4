local toString = moonegg.import("decimal").toString

-- @total @detached
local join = table.concat

local byte, find, gsub = string.byte, string.find, string.gsub

local escapes = {
  ["\a"] = "\\a", ["\b"] = "\\b", ["\f"] = "\\f", ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t", ["\v"] = "\\v",
  ["\\"] = "\\\\",
}

-- `\&` ends a numeric escape that a digit follows.
-- @opaque @total
local function escape(character, digit)
  if character == '"' or character == "'" then return "\\" .. character .. digit end
  local short = escapes[character]
  if short then return short .. digit end
  return "\\" .. byte(character) .. (digit == "" and "" or "\\&" .. digit)
end

-- @opaque @total @detached
local function showChar(c)
  return "'" .. (find(c, "^[^ -&(-[%]^-~\128-\255]") and escape(c, "") or c) .. "'"
end

-- @opaque @total @detached
local function showString(s)
  return '"' .. gsub(s, '([^ !#-[%]^-~\128-\255])(%d?)', escape) .. '"'
end

-- @opaque @total @detached
local function showNumber(x)
  local text = toString(x)
  return find(text, "^-?%d+$") and text .. ".0" or text
end

return {
  showIntImpl = function(n) return moonegg.int_show(n) end,
  showNumberImpl = showNumber,
  showCharImpl = showChar,
  showStringImpl = showString,

  showArrayImpl = function(show) return function(xs)
    local shown = {}
    for i = 1, #xs do shown[i] = show(moonegg.loaded(xs[i])) end
    return "[" .. join(shown, ",") .. "]"
  end end,

  -- Early releases of prelude 6 show records with these two.
  intercalate = function(separator) return function(parts) return (join(parts, separator)) end end,

  cons = function(x) return function(xs)
    local result = { moonegg.stored(x) }
    for i = 1, #xs do result[i + 1] = xs[i] end
    return result
  end end,
}
