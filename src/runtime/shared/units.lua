-- Translates between UTF-16 offsets, counted from 0, and byte positions (see `utf8`).
--
-- Work near the start of a string needs no memory. Beyond that, what has been learnt is kept in its layout:
--   plain             how many leading bytes are known to be ASCII
--   [k]               the position of the offset `plain + k * STRIDE`
--   known             the offset up to which those reach
--   length            the number of units, or false
--   offset, position  the last that was looked up
-- A layout grows only as far as it is asked to.

local ascii = moonegg.import("utf8").ascii
local asciiPrefix = moonegg.import("utf8").asciiPrefix
local characterAt = moonegg.import("utf8").characterAt
local cut = moonegg.import("utf8").cut
local decodeUnit = moonegg.import("utf8").decodeUnit

local byte, floor, sub = string.byte, math.floor, string.sub

-- The collector may take all but the newest layouts. They are smaller than their strings, so making them again does
-- not set it off again.
local STRIDE = 32
-- @opaque
local layouts = setmetatable({}, { __mode = "v" })
local newest, made = {}, 0 -- luacheck: ignore 241

-- The string last indexed, and how much of it is known to be ASCII.
local hotText, hotPlain = "", 0

-- Short strings that are known to be ASCII. A program measures names and keys many times.
local plainTexts, remembered = {}, 0

-- The long string last measured.
local measuredText, measuredLength = "", 0

-- The layout of the last string that was scanned to be measured, and the size of the last rest of it that was not.
local scanned, lastRest = false, 0

-- @opaque
local function isPlain(s)
  if asciiPrefix(s) < #s then return false end
  if remembered == 4096 then plainTexts, remembered = {}, 0 end
  plainTexts[s], remembered = true, remembered + 1
  return true
end

-- @opaque
local function layoutOf(s)
  local layout = layouts[s]
  if not layout then
    layout = { text = s, plain = 0, known = 0, length = false, offset = 0, position = 1 }
    made = made % 16 + 1
    layouts[s], newest[made] = layout, layout
  end
  return layout
end

-- The position `count` units further on, and how many of them the string lacks.
-- @opaque @total
local function advance(s, position, count)
  for left = count, 1, -1 do
    local lead = byte(s, position)
    if not lead then return position, left end
    if lead < 0x80 then
      position = position + 1
    else
      local _, after = decodeUnit(s, position)
      position = after
    end
  end
  return position, 0
end

-- Learns the positions up to `offset`, or to the end of the string.
-- @opaque
local function grow(layout, offset)
  local s, plain, known = layout.text, layout.plain, layout.known
  if plain == known then
    plain = plain + asciiPrefix(sub(s, plain + 1, offset * 2 + 64))
    layout.plain, known = plain, plain
  end
  local count, lacking = #layout, 0
  local position = layout[count] or plain + 1
  while known < offset and lacking == 0 do
    position, lacking = advance(s, position, STRIDE)
    count, known = count + 1, known + STRIDE - lacking
    layout[count] = position
  end
  layout.known = known
  if position > #s then layout.known, layout.length = #s, known end
end

-- @opaque
local function lookUp(s, offset)
  local layout = layoutOf(s)
  if offset > layout.known then grow(layout, offset) end
  local plain = layout.plain
  hotText, hotPlain = s, plain
  if offset <= plain then return offset + 1 end
  local position, steps = layout.position, offset - layout.offset
  if steps < 0 or steps > 2 then
    local within = (offset - plain) % STRIDE
    local mark = (offset - plain - within) / STRIDE
    local start = mark == 0 and plain + 1 or layout[mark] or #s + 1
    if steps < 0 or steps > within then position, steps = start, within end
  end
  position = advance(s, position, steps)
  layout.offset, layout.position = offset, position
  return position
end

-- The position of an offset. Offsets outside the string give its start or its end.
-- @opaque @total
local function positionOf(s, offset)
  if offset <= 0 then return 1 end
  local size = #s
  if offset >= size then return size + 1 end
  if offset <= hotPlain and s == hotText then return offset + 1 end
  if size <= 64 and (plainTexts[s] or isPlain(s)) then
    hotText, hotPlain = s, size
    return offset + 1
  end
  if offset <= 64 and s ~= hotText then
    hotText, hotPlain = s, asciiPrefix(sub(s, 1, offset))
    return (advance(s, hotPlain + 1, offset - hotPlain))
  end
  return lookUp(s, offset)
end

-- How many units lie between two positions.
-- @opaque @total
local function distance(s, from, to)
  local count = 0
  while from < to do
    local _, after = decodeUnit(s, from)
    count, from = count + 1, after
  end
  return count
end

-- @opaque
local function offsetIn(layout, position)
  if position - 1 > layout.known then grow(layout, position - 1) end
  local plain = layout.plain
  if position - 1 <= plain then return position - 1 end
  local low, high = 0, #layout
  while low < high do
    local middle = floor((low + high + 1) / 2)
    if layout[middle] < position then low = middle else high = middle - 1 end
  end
  local offset, start = plain + low * STRIDE, layout[low] or plain + 1
  if start < layout.position and layout.position < position then offset, start = layout.offset, layout.position end
  layout.offset, layout.position = offset + distance(layout.text, start, position), position
  return layout.offset
end

-- @opaque @total @range 0 2147483647
local function offsetOf(s, position)
  local bytes = position - 1
  if bytes == 0 or bytes <= hotPlain and s == hotText then return bytes end
  if bytes <= 64 then return asciiPrefix(sub(s, 1, bytes)) == bytes and bytes or distance(s, 1, position) end
  return offsetIn(layoutOf(s), position)
end

-- Comparing is many times as fast as scanning, and a parser measures each rest of its input.
-- @opaque
local function measure(s)
  local whole = scanned and scanned.text or ""
  local start = #whole - #s + 1
  -- The same rest again is worth a layout of its own.
  if start > 1 and #s ~= lastRest and sub(s, -16) == sub(whole, -16) and sub(whole, start) == s
    and (byte(s) < 0x80 or byte(s) >= 0xC0) then
    lastRest = #s
    return scanned.length - offsetIn(scanned, start)
  end
  scanned, lastRest = layoutOf(s), #s
  if not scanned.length then grow(scanned, #s) end
  return scanned.length
end

-- @opaque @total @range 0 2147483647
local function length(s)
  local size = #s
  if size <= 64 then
    if plainTexts[s] or isPlain(s) then return size end
    return distance(s, 1, size + 1)
  end
  if s ~= measuredText then measuredLength = measure(s) end
  -- Since Lua 5.2, equal long strings are compared byte by byte unless they are the same object.
  measuredText = s
  return measuredLength
end

-- The character at an offset, or nil.
-- @opaque @total @detached
local function charAt(s, offset)
  local position = 1
  if offset ~= 0 then
    if offset < 0 then return nil end
    if offset < hotPlain and s == hotText then
      hotText = s -- The same object next time, for the reason given in `length`.
      return ascii[byte(s, offset + 1)]
    end
    position = positionOf(s, offset)
  end
  local lead = byte(s, position)
  return ascii[lead] or lead and (characterAt(s, position))
end

-- @opaque @total @detached
local function slice(s, from, to)
  if from <= 0 then
    if to >= #s then return s end
    local prefix = to >= 0 and to <= 64 and sub(s, 1, to)
    if prefix and (plainTexts[prefix] or isPlain(prefix)) then return prefix end
  elseif from <= to and to <= hotPlain and s == hotText then
    return sub(s, from + 1, to)
  end
  if from >= 0 and from <= to and #s <= 64 and plainTexts[s] then return sub(s, from + 1, to) end
  return cut(s, positionOf(s, from), positionOf(s, to))
end

-- @opaque @total @detached
local function drop(s, count)
  if count <= 0 then return s end
  if count >= #s then return "" end
  if #s <= 64 and plainTexts[s] then return sub(s, count + 1) end
  local rest
  if count == 1 and byte(s) < 0x80 then
    rest = sub(s, 2)
  else
    local position = positionOf(s, count)
    rest = position == count + 1 and sub(s, position) or cut(s, position, #s + 1)
  end
  if s == measuredText and rest ~= "" then measuredText, measuredLength = rest, measuredLength - count end
  return rest
end

return {
  charAt = charAt,
  drop = drop,
  length = length,
  offsetOf = offsetOf,
  positionOf = positionOf,
  slice = slice,
}
