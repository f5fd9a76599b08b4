local asciiPrefix = moonegg.import("utf8").asciiPrefix
local decode = moonegg.import("utf8").decode
local encode = moonegg.import("utf8").encode
local joinPairs = moonegg.import("utf8").joinPairs

-- @total @detached
local byte = string.byte

local sub = string.sub

-- @opaque @cheap @range 0 1114111
local function firstCodePoint(s)
  local lead = byte(s) or 0
  return lead < 0x80 and lead or (decode(s, 1))
end

-- The position after `count` code points, or after the whole string.
-- @opaque @total
local function skip(s, count)
  if count <= 0 then return 1 end
  if count >= #s then return #s + 1 end
  local position, size = asciiPrefix(sub(s, 1, count)) + 1, #s
  for _ = position, count do
    if position > size then break end
    local _, after = decode(s, position)
    position = after
  end
  return position
end

-- The code point at an index that is not negative, or nil.
-- @opaque @total @detached
local function codePointAt(s, index)
  local position = skip(s, index)
  if position > #s then return nil end
  return (decode(s, position))
end

-- @opaque @total @detached
local function take(s, count)
  return sub(s, 1, skip(s, count) - 1)
end

-- @opaque @cheap @surrogates @detached
local function singleton(code)
  return encode(code)
end

-- @opaque @total @surrogates @detached
local function fromCodePoints(codes)
  local characters = {}
  for i = 1, #codes do characters[i] = encode(codes[i]) end
  return joinPairs(table.concat(characters))
end

-- @opaque @total @detached
local function toCodePoints(s)
  local codes, count, position, size = {}, 0, 1, #s
  while position <= size do
    count = count + 1
    local lead = byte(s, position)
    if lead < 0x80 then
      codes[count], position = lead, position + 1
    else
      codes[count], position = decode(s, position)
    end
  end
  return codes
end

-- The leading arguments that go unused are PureScript fallbacks for old JavaScript engines.
return {
  _singleton = function(_) return singleton end,
  _fromCodePointArray = function(_) return fromCodePoints end,
  _toCodePointArray = function(_) return function(_) return toCodePoints end end,
  _unsafeCodePointAt0 = function(_) return firstCodePoint end,
  _take = function(_) return function(count) return function(s) return take(s, count) end end end,

  _codePointAt = function(_) return function(just) return function(nothing) return function(_)
    return function(index) return function(s)
      local code = codePointAt(s, index)
      if code == nil then return nothing end
      return just(moonegg.pin(code))
    end end
  end end end end,

  _countPrefix = function(_) return function(_) return function(matches) return function(s)
    local count, position, size = 0, 1, #s
    while moonegg.int_le(position, size) do
      local code, after = byte(s, position), moonegg.int_add(position, 1)
      if moonegg.int_le(128, code) then code, after = decode(s, position) end
      if not matches(code) then break end
      count, position = moonegg.int_add(count, 1), after
    end
    return count
  end end end end,
}
