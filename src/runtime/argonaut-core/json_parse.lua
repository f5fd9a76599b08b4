-- JSON text to values. It keeps its own stack, so any depth is safe.
--
-- A reader takes the text and a position, and gives a value and the next position. On a fault it gives nil, the
-- position of the fault, and what is wrong. LuaJIT compiles a loop over bytes, but not a pattern.

local characterAt = moonegg.import("utf8").characterAt
local encode = moonegg.import("utf8").encode
local fromDigits = moonegg.import("decimal").fromDigits
local isLuajit = moonegg.import("globals").isLuajit
local joinPairs = moonegg.import("utf8").joinPairs
local noKeys = moonegg.import("key_order").noKeys
local orders = moonegg.import("key_order").orders

local byte, concat, find, match, sub = string.byte, table.concat, string.find, string.match, string.sub

local null = moonegg.placeholder

-- By the byte after the backslash.
local unescaped = {
  [34] = '"', [92] = "\\", [47] = "/", [98] = "\b", [102] = "\f", [110] = "\n", [114] = "\r", [116] = "\t",
}

-- Characters by their four hexadecimal digits. There are at most 22^4 spellings, and text uses few.
local spelt = {}

-- The first byte at or after a position that is not white space, and its position.
-- @opaque
local function skipSpace(text, at)
  local c = byte(text, at)
  while c == 32 or c == 10 or c == 9 or c == 13 do
    if isLuajit then at = at + 1 else at = match(text, "^[ \n\t\r]*()", at) end
    c = byte(text, at)
  end
  return c, at
end

-- @opaque
local function readEscapedString(text, at)
  local parts, count = {}, 0
  while true do
    local plain, stop = match(text, "^([]-\255 !#-[]*)()", at)
    local c, letter = byte(text, stop, stop + 1)
    parts[count + 1] = plain
    if c == 34 then return joinPairs(concat(parts)), stop + 1 end
    if c ~= 92 then return nil, stop, c and "Bad control character in string literal" or "Unterminated string" end
    local character = unescaped[letter]
    at = stop + 2
    if not character then
      if letter ~= 117 then return nil, stop + 1, letter and "Bad escaped character" end
      local digits = sub(text, at, at + 3)
      character = spelt[digits]
      if not character then
        local length = #match(digits, "^[0-9A-Fa-f]*")
        if length < 4 then return nil, at + length, "Bad Unicode escape" end
        character = encode(tonumber(digits, 16))
        spelt[digits] = character
      end
      at = at + 4
    end
    count = count + 2
    parts[count] = character
  end
end

-- Starts after the opening quote.
-- @opaque
local function readString(text, at)
  if isLuajit then
    for stop = at, #text do
      local c = byte(text, stop)
      if c == 34 then return sub(text, at, stop - 1), stop + 1 end
      if c == 92 or c < 32 then break end
    end
  else
    local plain, after = match(text, '^([]-\255 !#-[]*)"()', at)
    if plain then return plain, after end
  end
  return readEscapedString(text, at)
end

-- @opaque
local function readDigits(text, at)
  if not isLuajit then return match(text, "^(%d*)()", at) end
  local stop, c = at, byte(text, at)
  while c and c >= 48 and c <= 57 do
    stop = stop + 1
    c = byte(text, stop)
  end
  return sub(text, at, stop - 1), stop
end

-- Starts after any minus sign.
-- @opaque
local function readMagnitude(text, from)
  local whole, at = readDigits(text, from)
  if whole == "" then return nil, at, "No number after minus sign" end
  if #whole > 1 and byte(whole) == 48 then return nil, from + 1, "Unexpected number" end
  local c, fraction, exponent = byte(text, at), "", 0
  if c == 46 then
    fraction, at = readDigits(text, at + 1)
    if fraction == "" then return nil, at, "Unterminated fractional number" end
    c = byte(text, at)
  end
  if c == 101 or c == 69 then
    local sign, digits
    sign, digits, at = match(text, "^([+-]?)(%d*)()", at + 1)
    if digits == "" then return nil, at, "Exponent part is missing a number" end
    exponent = math.min(tonumber(digits), 1e9) * (sign == "-" and -1 or 1)
  elseif #whole + #fraction <= 15 then
    -- Both operands are exact, so the quotient is rounded correctly.
    return tonumber(whole .. fraction) / 10 ^ #fraction, at
  end
  return fromDigits(whole, fraction, exponent), at
end

-- @opaque
local function readWord(text, at, word, value)
  if sub(text, at, at + #word - 1) == word then return value, at + #word end
  local matched = 1
  while byte(text, at + matched) == byte(word, matched + 1) do matched = matched + 1 end
  return nil, at + matched
end

-- Reads a key and the colon after it.
-- @opaque
local function readKey(text, from, lack)
  local c, at = byte(text, from), from
  if c ~= 34 then
    c, at = skipSpace(text, at)
    if c ~= 34 then return nil, at, lack end
  end
  local key, after, fault = readString(text, at + 1)
  if not key then return nil, after, fault end
  if byte(text, after) ~= 58 then
    c, after = skipSpace(text, after)
    if c ~= 58 then return nil, after, "Expected ':' after property name" end
  end
  return key, after + 1
end

-- @opaque
local function readValue(text, at)
  -- The innermost open container. `slot` is where its next value goes, and `keys` is false for an array.
  local container, keys, slot = false, false, false
  local outer, top = {}, 0
  while true do
    local c, value, fault = byte(text, at), nil, nil
    if not c or c <= 32 then c, at = skipSpace(text, at) end
    if c == 34 then
      value, at, fault = readString(text, at + 1)
    elseif c == 123 or c == 91 then
      local closer, first = c + 2, byte(text, at + 1)
      at = at + 1
      if first and first <= 32 then first, at = skipSpace(text, at) end
      if first == closer then
        value, at = {}, at + 1
        if c == 123 then orders[value] = noKeys end
      else
        outer[top + 1], outer[top + 2], outer[top + 3], top = container, keys, slot, top + 3
        container, keys, slot = {}, false, 1
        if c == 123 then
          slot, at, fault = readKey(text, at, "Expected property name or '}'")
          keys = { slot }
        end
        if not slot then return nil, at, fault end
        c = "opened"
      end
    elseif c and c >= 48 and c <= 57 then
      value, at, fault = readMagnitude(text, at)
    elseif c == 45 then
      value, at, fault = readMagnitude(text, at + 1)
      value = value and -value
    elseif c == 116 then
      value, at = readWord(text, at, "true", true)
    elseif c == 102 then
      value, at = readWord(text, at, "false", false)
    elseif c == 110 then
      value, at = readWord(text, at, "null", null)
    end

    while c ~= "opened" do
      if value == nil or not container then return value, at, fault end
      container[slot] = value
      c = byte(text, at)
      if c and c <= 32 then c, at = skipSpace(text, at) end
      if c == 44 then
        if keys then
          slot, at, fault = readKey(text, at + 1, "Expected double-quoted property name")
          if not slot then return nil, at, fault end
          if container[slot] == nil then keys[#keys + 1] = slot end
        else
          slot, at = slot + 1, at + 1
        end
        break
      elseif keys then
        if c ~= 125 then return nil, at, "Expected ',' or '}' after property value" end
        orders[container] = keys
      elseif c ~= 93 then
        return nil, at, "Expected ',' or ']' after array element"
      end
      value, at, top = container, at + 1, top - 3
      container, keys, slot = outer[top + 1], outer[top + 2], outer[top + 3]
    end
  end
end

-- In UTF-16 units, from 0.
-- @opaque
local function offsetOf(text, at)
  local before = sub(text, 1, at - 1)
  local _, continuations = string.gsub(before, "[\128-\191]", "")
  local _, pairs = string.gsub(before, "[\240-\244]", "")
  return #before - continuations + pairs
end

-- The value, or nil and a message.
-- @opaque @total @surrogates
local function parse(text)
  local value, at, fault = readValue(text, 1)
  if value ~= nil then
    at = find(text, "[^ \n\t\r]", at)
    if not at then return value end
    return nil, "Unexpected non-whitespace character after JSON at position " .. offsetOf(text, at)
  end
  if not fault and at > #text then return nil, "Unexpected end of JSON input" end
  fault = fault or "Unexpected token '" .. characterAt(text, at) .. "'"
  return nil, fault .. " in JSON at position " .. offsetOf(text, at)
end

return { parse = parse }
