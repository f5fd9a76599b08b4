-- Node's encodings. Each can `encode` a String as bytes, `decode` bytes, and say how many leading bytes are `whole`
-- characters.

local decodeUnit = moonegg.import("utf8").decodeUnit
local encodePoint = moonegg.import("utf8").encode
local joinPairs = moonegg.import("utf8").joinPairs
local lower = moonegg.import("ascii").lower
local nodeError = moonegg.import("node_error").nodeError
local repair = moonegg.import("utf8_check").repair
local throw = moonegg.import("errors").throw
local wholeLength = moonegg.import("utf8_check").wholeLength

local byte, char, concat, find, floor, gsub, sub = string.byte, string.char, table.concat, string.find, math.floor,
  string.gsub, string.sub

-- @opaque @total
local function mapUnits(text, convert)
  local parts, position = {}, 1
  while position <= #text do
    local code
    code, position = decodeUnit(text, position)
    parts[#parts + 1] = convert(code)
  end
  return concat(parts)
end

-- @opaque @total
local function lowBytes(text)
  return (gsub(text, "[\128-\255]+", function(run)
    return mapUnits(run, function(code) return char(code % 256) end)
  end))
end

-- @opaque @total
local function multipleOf(size)
  return function(bytes) return #bytes - #bytes % size end
end

local DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

-- Either alphabet is read, and other characters are skipped.
-- @opaque @total
local function fromBase64(text)
  local values = { [43] = 62, [45] = 62, [47] = 63, [95] = 63 }
  for i = 1, #DIGITS do values[byte(DIGITS, i)] = i - 1 end
  local digits = gsub(string.match(text, "^[^=]*"), "[^A-Za-z0-9+/_-]", "")
  return (gsub(digits, "..?.?.?", function(group)
    local a, b, c, d = byte(group, 1, 4)
    local bits = ((values[a] * 64 + (values[b] or 0)) * 64 + (values[c] or 0)) * 64 + (values[d] or 0)
    return sub(char(floor(bits / 65536), floor(bits / 256) % 256, bits % 256), 1, #group - 1)
  end))
end

-- @opaque @total
local function base64(lastDigits, padding)
  local function decode(bytes)
    local codes = { byte(DIGITS .. lastDigits, 1, 64) }
    return (gsub(bytes, "..?.?", function(group)
      local a, b, c = byte(group, 1, 3)
      local bits = (a * 256 + (b or 0)) * 256 + (c or 0)
      local digits = char(codes[floor(bits / 262144) + 1], codes[floor(bits / 4096) % 64 + 1],
        codes[floor(bits / 64) % 64 + 1], codes[bits % 64 + 1])
      return c and digits or sub(digits, 1, #group + 1) .. string.rep(padding, 3 - #group)
    end))
  end
  return { encode = fromBase64, decode = decode, whole = multipleOf(3) }
end

-- @opaque @total
local function makeEncodings()
  local utf8 = {
    encode = function(text)
      if not find(text, "\237", 1, true) then return text end
      return (gsub(text, "\237[\160-\191][\128-\191]", "\239\191\189"))
    end,
    decode = repair,
    whole = wholeLength,
    keepsCharacters = true,
  }
  local utf16 = {
    encode = function(text) return mapUnits(text, function(code) return char(code % 256, floor(code / 256)) end) end,
    decode = function(bytes)
      return joinPairs((gsub(bytes, "..?", function(pair)
        return #pair == 2 and encodePoint(byte(pair, 1) + byte(pair, 2) * 256) or ""
      end)))
    end,
    whole = function(bytes)
      local count = #bytes - #bytes % 2
      return count > 0 and floor(byte(bytes, count) / 4) == 0x36 and count - 2 or count
    end,
    keepsCharacters = true,
  }
  local latin1 = {
    encode = lowBytes,
    decode = function(bytes) return (gsub(bytes, "[\128-\255]", function(c) return encodePoint(byte(c)) end)) end,
    whole = string.len,
  }
  local ascii = {
    encode = lowBytes,
    decode = function(bytes) return (gsub(bytes, "[\128-\255]", function(c) return char(byte(c) - 128) end)) end,
    whole = string.len,
  }
  local hex = {
    encode = function(text)
      local digits = string.match(text, "^[0-9A-Fa-f]*")
      return (gsub(digits, "..?", function(pair) return #pair == 2 and char(tonumber(pair, 16)) or "" end))
    end,
    decode = function(bytes) return (gsub(bytes, ".", function(c) return string.format("%02x", byte(c)) end)) end,
    whole = string.len,
  }
  return {
    utf8 = utf8, utf16le = utf16, ucs2 = utf16, latin1 = latin1, binary = latin1, ascii = ascii, hex = hex,
    base64 = base64("+/", "="), base64url = base64("-_", ""),
  }
end

local encodings = makeEncodings()

-- @opaque @pure
local function encodingNamed(name)
  local encoding = encodings[name] or type(name) == "string" and encodings[lower(name)]
  return encoding or throw(nodeError("TypeError", "ERR_UNKNOWN_ENCODING", "Unknown encoding: " .. tostring(name)))
end

-- @opaque @pure
local function encode(name, text)
  return encodingNamed(name).encode(text)
end

-- @opaque @pure @surrogates
local function decode(name, bytes)
  return encodingNamed(name).decode(bytes)
end

return { decode = decode, encode = encode, encodingNamed = encodingNamed }
