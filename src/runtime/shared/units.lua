-- Translates between UTF-16 offsets, counted from 0, and byte positions (see `utf8`).
--
-- What has been learnt about a string is kept in its layout:
--   plain    how many leading bytes are known to be ASCII
--   known    the last offset whose position is known; those above `plain` are in the layout's array part
--   length   the number of units, or false
-- A layout grows only as far as it is asked to, so work near the start of a long string stays cheap.

local ascii = moonegg.import("utf8").ascii
local asciiPrefix = moonegg.import("utf8").asciiPrefix
local characterAt = moonegg.import("utf8").characterAt
local cut = moonegg.import("utf8").cut
local decodeUnit = moonegg.import("utf8").decodeUnit

local byte, floor, sub = string.byte, math.floor, string.sub

-- Layouts of long strings, most recently used first. Short strings share one place, so they never evict these.
local recent, recentShort = {}, false

-- The string last indexed, how much of it is known to be ASCII, and its layout if it needed one.
local hotText, hotPlain, hotLayout = "", 0, false

-- @opaque
local function layoutOf(s)
  local layout
  if #s <= 64 then
    if not recentShort or recentShort.text ~= s then
      recentShort = { text = s, plain = 0, known = 0, length = false }
    end
    return recentShort
  end
  local displaced = recent[1]
  if displaced and displaced.text == s then
    layout = displaced
  else
    for i = 2, 6 do
      displaced, recent[i] = recent[i], displaced
      if displaced and displaced.text == s then
        layout = displaced
        break
      end
    end
    layout = layout or { text = s, plain = 0, known = 0, length = false }
    recent[1] = layout
  end
  -- Lua 5.4 compares equal long strings byte by byte unless they are the same object.
  layout.text = s
  return layout
end

-- @opaque
local function growPlain(layout, offset)
  local plain = layout.plain
  if plain == layout.known then
    plain = plain + asciiPrefix(sub(layout.text, plain + 1, offset * 2 + 64))
    layout.plain, layout.known = plain, plain
    if plain == #layout.text then layout.length = plain end
  end
end

-- Learns the positions up to `offset`, or to the end of the string.
-- @opaque
local function grow(layout, offset)
  growPlain(layout, offset)
  local s, plain, known = layout.text, layout.plain, layout.known
  if known >= offset then return end
  local position, size, goal = layout[known - plain] or plain + 1, #s, offset + 16
  while known < goal and position <= size do
    if byte(s, position) < 0x80 then
      position = position + 1
    else
      local _, after = decodeUnit(s, position)
      position = after
    end
    known = known + 1
    layout[known - plain] = position
  end
  layout.known = known
  if position > size then layout.length = known end
end

-- The position of an offset. Offsets outside the string give its start or its end.
-- @opaque @total
local function positionOf(s, offset)
  if offset <= 0 then return 1 end
  local size = #s
  if offset >= size then return size + 1 end
  if s == hotText and offset <= hotPlain then return offset + 1 end
  if size <= 64 and asciiPrefix(s) == size then
    hotText, hotPlain, hotLayout = s, size, false
    return offset + 1
  end
  local layout = layoutOf(s)
  if offset > layout.known then grow(layout, offset) end
  local plain = layout.plain
  hotText, hotPlain, hotLayout = s, plain, layout
  return offset <= plain and offset + 1 or layout[offset - plain] or size + 1
end

-- @opaque @total @range 0 2147483647
local function offsetOf(s, position)
  local bytes = position - 1
  if bytes == 0 or s == hotText and bytes <= hotPlain or #s <= 64 and asciiPrefix(s) >= bytes then return bytes end
  local layout = layoutOf(s)
  if bytes > layout.known then grow(layout, bytes) end
  local plain = layout.plain
  if bytes <= plain then return bytes end
  local low, high = 1, layout.known - plain
  while low < high do
    local middle = floor((low + high) / 2)
    if layout[middle] < position then low = middle + 1 else high = middle end
  end
  return plain + low
end

-- @opaque @total @range 0 2147483647
local function length(s)
  local size = #s
  if size == hotPlain and s == hotText or size <= 64 and asciiPrefix(s) == size then return size end
  local layout = layoutOf(s)
  if not layout.length then grow(layout, size) end
  return layout.length
end

-- The character at an offset, or nil.
-- @opaque @total
local function charAt(s, offset)
  if offset < 0 then return nil end
  local position
  if s == hotText then
    hotText = s -- The same object next time, for the reason given in `layoutOf`.
    if offset < hotPlain then return ascii[byte(s, offset + 1)] end
    position = hotLayout and hotLayout[offset - hotLayout.plain]
  end
  position = position or positionOf(s, offset)
  local lead = byte(s, position)
  return ascii[lead] or lead and (characterAt(s, position))
end

-- @opaque @total
local function slice(s, from, to)
  if from >= 0 and from <= to and to <= hotPlain and s == hotText then return sub(s, from + 1, to) end
  if from <= 0 then
    if to >= #s then return s end
    -- A short prefix is checked on its own, which leaves the string in `hotText` where it is.
    local prefix = to >= 0 and to <= 64 and sub(s, 1, to)
    if prefix and asciiPrefix(prefix) == to then return prefix end
  end
  return cut(s, positionOf(s, from), positionOf(s, to))
end

-- The rest inherits what is known, so that a loop that drops and measures scans the text once.
-- @opaque @total
local function drop(s, count)
  if count <= 0 then return s end
  local position = positionOf(s, count)
  if #s <= 64 and #s == hotPlain and s == hotText then
    hotText, hotPlain, hotLayout = sub(s, position), #s + 1 - position, false
    return hotText
  end
  local rest = cut(s, position, #s + 1)
  if #rest > 64 then
    local whole = layoutOf(s)
    local layout = layoutOf(rest)
    if layout.known == 0 and whole.plain > count then
      layout.plain, layout.known = whole.plain - count, whole.plain - count
    end
    layout.length = layout.length or whole.length and whole.length - count
  end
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
