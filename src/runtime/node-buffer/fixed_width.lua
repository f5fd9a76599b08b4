-- Numbers in a Buffer. A type is named as in "UInt8", "Int32LE" or "DoubleBE".

local checkRange = moonegg.import("bytes").checkRange
local join = moonegg.import("ieee").join
local octetAt = moonegg.import("bytes").octetAt
local octetsOf = moonegg.import("bytes").octetsOf
local split = moonegg.import("ieee").split

local floor = math.floor

local kinds = {
  UInt8 = { size = 1, low = 0 }, UInt16 = { size = 2, low = 0 }, UInt32 = { size = 4, low = 0 },
  Int8 = { size = 1, low = -128 }, Int16 = { size = 2, low = -32768 }, Int32 = { size = 4, low = -2147483648 },
  Float = { size = 4, fractionBits = 23, bias = 127 }, Double = { size = 8, fractionBits = 52, bias = 1023 },
}

-- The kind of number, the offset of its lowest byte, and the step to the next higher.
-- @opaque
local function locate(name, offset, buffer)
  local kind = kinds[name] or kinds[string.sub(name, 1, -3)]
  checkRange("offset", offset, 0, buffer.size - kind.size)
  if string.sub(name, -2) == "BE" then return kind, offset + kind.size - 1, -1 end
  return kind, offset, 1
end

-- The last two bytes of a float hold the sign, the exponent and the first few bits of the fraction.
-- @opaque @total
local function shapeOf(kind)
  local restBits = kind.size * 8 - 16
  return 2 ^ restBits, 2 ^ (kind.fractionBits - restBits)
end

-- @opaque
local function read(name, offset, buffer)
  local kind, lowest, step = locate(name, offset, buffer)
  local function unsigned(from, to)
    local value = 0.0
    for i = to - 1, from, -1 do value = value * 256 + octetAt(buffer, lowest + i * step) end
    return value
  end
  if kind.low then return (unsigned(0, kind.size) - kind.low) % 256 ^ kind.size + kind.low end
  local rest, top = unsigned(0, kind.size - 2), unsigned(kind.size - 2, kind.size)
  local restSpan, leadSpan = shapeOf(kind)
  local fraction = top % leadSpan * restSpan + rest
  return join(floor(top / 32768), floor(top % 32768 / leadSpan), fraction, kind.fractionBits, kind.bias)
end

-- @opaque
local function write(name, value, offset, buffer)
  local kind, lowest, step = locate(name, offset, buffer)
  local octets, first = octetsOf(buffer), buffer.offset + lowest + 1
  local function put(from, to, whole)
    for i = from, to - 1 do octets[first + i * step], whole = floor(whole % 256), floor(whole / 256) end
  end
  if kind.low then
    checkRange("value", value, kind.low, kind.low + 256 ^ kind.size - 1)
    return put(0, kind.size, value ~= value and 0 or value - math.fmod(value, 1))
  end
  local sign, exponent, fraction = split(value, kind.fractionBits, kind.bias)
  local restSpan, leadSpan = shapeOf(kind)
  put(0, kind.size - 2, fraction % restSpan)
  put(kind.size - 2, kind.size, sign * 32768 + exponent * leadSpan + floor(fraction / restSpan))
end

return { read = read, write = write }
