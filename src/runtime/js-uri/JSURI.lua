local hasLoneSurrogate = moonegg.import("utf8").hasLoneSurrogate
local isValid = moonegg.import("utf8_check").isValid

local byte, char, find, format, gsub = string.byte, string.char, string.find, string.format, string.gsub

-- The package escapes `*` apart from the others, and in lower case.
-- @opaque @total
local function escape(character)
  return format(character == "*" and "%%%02x" or "%%%02X", byte(character))
end

-- @opaque @total
local function encode(text, unsafe, space)
  if hasLoneSurrogate(text) then return nil end
  return (gsub(gsub(text, unsafe, escape), " ", space))
end

-- Escapes of the characters in `kept` stay as they are.
-- @opaque @total @unicode
local function decode(text, kept)
  local isMalformed = false
  local function unescape(percent, digits)
    if #digits < 2 then
      isMalformed = true
      return nil
    end
    local character = char(tonumber(digits, 16))
    return find(kept, character, 1, true) and percent .. digits or character
  end
  -- Text between the escapes is no part of a character that they spell, so they are checked without it.
  local escapes = gsub(text, "[\128-\255]", "-")
  if not isValid((gsub(escapes, "(%%)([0-9A-Fa-f]?[0-9A-Fa-f]?)", unescape))) or isMalformed then return nil end
  return (gsub(text, "(%%)([0-9A-Fa-f][0-9A-Fa-f])", unescape))
end

-- @opaque @total
local function withSpaces(text)
  return (gsub(text, "%+", " "))
end

local function answer(fail, succeed, result)
  if result == nil then return fail("URI malformed") end
  return succeed(moonegg.pin(result))
end

local notInComponent = "[^a-zA-Z0-9 ._~-]"
local notInUri = "[^]a-zA-Z0-9 ._~!#$&'()*+,/:;=?@[-]"

return {
  _encodeURIComponent = function(fail, succeed, text)
    return answer(fail, succeed, encode(text, notInComponent, "%%20"))
  end,

  _encodeFormURLComponent = function(fail, succeed, text)
    return answer(fail, succeed, encode(text, notInComponent, "+"))
  end,

  _encodeURI = function(fail, succeed, text) return answer(fail, succeed, encode(text, notInUri, "%%20")) end,
  _decodeURIComponent = function(fail, succeed, text) return answer(fail, succeed, decode(text, "")) end,
  _decodeURI = function(fail, succeed, text) return answer(fail, succeed, decode(text, "#$&+,/:;=?@")) end,

  _decodeFormURLComponent = function(fail, succeed, text)
    return answer(fail, succeed, decode(withSpaces(text), ""))
  end,
}
