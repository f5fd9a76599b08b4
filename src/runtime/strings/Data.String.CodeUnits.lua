local charAt = moonegg.import("units").charAt
local drop = moonegg.import("units").drop
local length = moonegg.import("units").length
local offsetOf = moonegg.import("units").offsetOf
local positionOf = moonegg.import("units").positionOf
local slice = moonegg.import("units").slice
local ascii = moonegg.import("utf8").ascii
local characterStarting = moonegg.import("utf8").characterStarting
local characters = moonegg.import("utf8").characters
local hasLoneSurrogate = moonegg.import("utf8").hasLoneSurrogate
local joinPairs = moonegg.import("utf8").joinPairs
local splitPairs = moonegg.import("utf8").splitPairs

-- @total @detached
local byte = string.byte

local find, sub = string.find, string.sub

-- @opaque @total @detached
local function fromCharacters(cs)
  return joinPairs(table.concat(cs))
end

-- The offset of the first match at or after `start`, or -1.
-- @opaque @total @range -1 2147483647
local function indexOf(pattern, start, s)
  if start < 0 or start > 0 and not charAt(s, start - 1) then return -1 end
  if pattern == "" then return start end
  if #pattern > 2 and hasLoneSurrogate(pattern) then pattern, s = splitPairs(pattern), splitPairs(s) end
  local position = find(s, pattern, positionOf(s, start), true)
  return position and offsetOf(s, position) or -1
end

-- The offset of the last match at or before `start`, or -1.
-- @opaque @total @range -1 2147483647
local function lastIndexOf(pattern, start, s)
  if #pattern > 2 and hasLoneSurrogate(pattern) then pattern, s = splitPairs(pattern), splitPairs(s) end
  local lead, extent = byte(pattern), #pattern - 1
  for position = positionOf(s, start), 1, -1 do
    if not lead or byte(s, position) == lead and sub(s, position, position + extent) == pattern then
      return offsetOf(s, position)
    end
  end
  return -1
end

-- A negative offset counts from the end.
-- @opaque @total @detached
local function sliceRelative(s, from, to)
  return slice(s, from < 0 and from + length(s) or from, to < 0 and to + length(s) or to)
end

local function found(just, nothing, offset)
  if moonegg.int_lt(offset, 0) then return nothing end
  return just(offset)
end

return {
  singleton = function(c) return c end,
  fromCharArray = fromCharacters,
  toCharArray = characters,
  length = length,
  take = function(count) return function(s) return slice(s, 0, count) end end,
  drop = function(count) return function(s) return drop(s, count) end end,

  slice = function(from) return function(to) return function(s)
    if moonegg.int_lt(from, 0) or moonegg.int_lt(to, 0) then return sliceRelative(s, from, to) end
    return slice(s, from, to)
  end end end,

  splitAt = function(offset) return function(s)
    return { before = slice(s, 0, offset), after = drop(s, offset) }
  end end,

  _charAt = function(just) return function(nothing) return function(offset) return function(s)
    local c = charAt(s, offset)
    if c == nil then return nothing end
    return just(moonegg.pin(c))
  end end end end,

  _toChar = function(just) return function(nothing) return function(s)
    if moonegg.int_le(#s, 3) and length(s) == 1 then return just(s) end
    return nothing
  end end end,

  countPrefix = function(matches) return function(s)
    local size, surplus = #s, 0
    for position = 1, size do
      local c = ascii[byte(s, position)] or characterStarting(s, position)
      if not c then
        surplus = moonegg.int_add(surplus, 1)
      elseif not matches(moonegg.pin(c)) then
        return moonegg.int_sub(moonegg.int_sub(position, 1), surplus)
      end
    end
    return moonegg.int_sub(size, surplus)
  end end,

  _indexOf = function(just) return function(nothing) return function(pattern) return function(s)
    return found(just, nothing, indexOf(pattern, 0, s))
  end end end end,

  _indexOfStartingAt = function(just) return function(nothing) return function(pattern)
    return function(start) return function(s) return found(just, nothing, indexOf(pattern, start, s)) end end
  end end end,

  _lastIndexOf = function(just) return function(nothing) return function(pattern) return function(s)
    return found(just, nothing, lastIndexOf(pattern, #s, s))
  end end end end,

  _lastIndexOfStartingAt = function(just) return function(nothing) return function(pattern)
    return function(start) return function(s) return found(just, nothing, lastIndexOf(pattern, start, s)) end end
  end end end,
}
