-- Strings are UTF-8, in which a lone surrogate takes three bytes like any other code point (WTF-8).
--
-- A position counts bytes from 1. The boundary between the two UTF-16 units of a four-byte character is the
-- position of its third byte, so every unit has a position of its own.

local isLuajit = moonegg.import("globals").isLuajit

local byte, char, find, floor, gsub, sub = string.byte, string.char, string.find, math.floor, string.gsub, string.sub

-- Whether half of a surrogate pair has been made. The runtime makes none elsewhere, so until then `<>` need not look
-- for halves that meet.
local hasHalves -- luacheck: ignore 231

-- @opaque @cheap
local function encode(code)
  if code < 0x80 then return char(code) end
  local last = 0x80 + code % 64
  if code < 0x800 then return char(0xC0 + floor(code / 64), last) end
  if code >= 0xD800 and code <= 0xDFFF then hasHalves = true end
  local previous = 0x80 + floor(code / 64) % 64
  if code < 0x10000 then return char(0xE0 + floor(code / 0x1000), previous, last) end
  return char(0xF0 + floor(code / 0x40000), 0x80 + floor(code / 0x1000) % 64, previous, last)
end

-- The code point at a position, and the next position. A byte that starts no character stands for itself.
-- @opaque @total @detached
local function decode(s, position)
  local a, b, c, d = byte(s, position, position + 3)
  if a < 0xC0 or not b or b < 0x80 or b >= 0xC0 then return a, position + 1 end
  if a < 0xE0 then return a % 32 * 64 + b % 64, position + 2 end
  if not c or c < 0x80 or c >= 0xC0 then return a, position + 1 end
  if a < 0xF0 then return (a % 16 * 64 + b % 64) * 64 + c % 64, position + 3 end
  if not d or d < 0x80 or d >= 0xC0 then return a, position + 1 end
  return ((a % 8 * 64 + b % 64) * 64 + c % 64) * 64 + d % 64, position + 4
end

-- @opaque @total
local function isInsidePair(s, position)
  return position > 2 and (byte(s, position - 2) or 0) >= 0xF0 and decode(s, position - 2) > 0xFFFF
end

-- The UTF-16 unit at a position, and the next position.
-- @opaque @total
local function decodeUnit(s, position)
  local code, after = decode(s, position)
  if code > 0xFFFF then return 0xD7C0 + floor(code / 0x400), position + 2 end
  if code >= 0x80 and after == position + 1 and isInsidePair(s, position) then
    return 0xDC00 + decode(s, position - 2) % 0x400, position + 2
  end
  return code, after
end

-- The position of the code point that ends just before `position`.
-- @opaque @total
local function previousPoint(s, position)
  for first = position - 1, position > 4 and position - 4 or 1, -1 do
    local lead = byte(s, first)
    if lead < 0x80 or lead >= 0xC0 then
      local _, after = decode(s, first)
      return after >= position and first or position - 1
    end
  end
  return position - 1
end

-- @opaque @total
local function previousUnit(s, position)
  local first = previousPoint(s, position)
  return first == position - 4 and position - 2 or first
end

-- The text from one position up to, but without, another.
-- @opaque @total @splits
local function cut(s, from, to)
  if from >= to then return "" end
  if (byte(s, from) or 0) >= 0x80 and isInsidePair(s, from) then
    return encode((decodeUnit(s, from))) .. cut(s, from + 2, to)
  end
  if (byte(s, to) or 0) >= 0x80 and isInsidePair(s, to) then
    return sub(s, from, to - 3) .. encode((decodeUnit(s, to - 2)))
  end
  return sub(s, from, to - 1)
end

-- @opaque @total
local function joinPair(halves)
  return encode((decode(halves, 1) - 0xD7C0) * 0x400 + decode(halves, 4) % 0x400)
end

-- Makes one character of each two surrogate halves that have met.
-- @opaque @total
local function joinPairs(s)
  if not find(s, "\237", 1, true) then return s end
  return (gsub(s, "\237[\160-\175][\128-\191]\237[\176-\191][\128-\191]", joinPair))
end

-- @opaque @total
local function splitPair(character)
  return encode((decodeUnit(character, 1))) .. encode((decodeUnit(character, 3)))
end

-- Writes each surrogate on its own, so that a search by bytes can find half of a pair.
-- @opaque @total
local function splitPairs(s)
  return (gsub(s, "[\240-\244][\128-\191][\128-\191][\128-\191]", splitPair))
end

-- @opaque @total
local function hasLoneSurrogate(s)
  return find(s, "\237", 1, true) ~= nil and find(s, "\237[\160-\191]") ~= nil
end

-- How many leading bytes are ASCII. LuaJIT compiles a loop, but not a pattern.
-- @opaque @total
local function asciiPrefix(s)
  if isLuajit then
    for position = 1, #s do
      if byte(s, position) >= 0x80 then return position - 1 end
    end
    return #s
  end
  local _, count = find(s, "^[^\128-\255]*")
  return count
end

-- @opaque @total
local function asciiCharacters()
  local characters = {}
  for code = 0, 127 do characters[code] = char(code) end
  return characters
end

-- By code. A lookup is faster than making the string again.
local ascii = asciiCharacters()

-- The character at a position, and the next position.
-- @opaque @total @splits @detached
local function characterAt(s, position)
  local character = ascii[byte(s, position)]
  if character then return character, position + 1 end
  local code, after = decodeUnit(s, position)
  if code < 0xD800 or code > 0xDFFF then return sub(s, position, after - 1), after end
  return encode(code), after
end

-- The character at any byte's position, or false if that is in the middle of one.
-- @opaque @total @detached
local function characterStarting(s, position)
  local isStart = byte(s, position) >= 0xC0 or previousPoint(s, position + 1) == position or isInsidePair(s, position)
  return isStart and (characterAt(s, position))
end

-- @opaque @total @detached
local function characters(s)
  local result, count, position, size = { nil, nil, nil, nil, nil, nil, nil, nil }, 0, 1, #s
  while position <= size do
    count = count + 1
    local character = ascii[byte(s, position)]
    if character then
      result[count], position = character, position + 1
    else
      result[count], position = characterAt(s, position)
    end
  end
  return result
end

return {
  ascii = ascii,
  asciiPrefix = asciiPrefix,
  characterAt = characterAt,
  characterStarting = characterStarting,
  characters = characters,
  cut = cut,
  decode = decode,
  decodeUnit = decodeUnit,
  encode = encode,
  hasLoneSurrogate = hasLoneSurrogate,
  joinPairs = joinPairs,
  previousPoint = previousPoint,
  previousUnit = previousUnit,
  splitPairs = splitPairs,
}
