-- A mutable Buffer is read through these too, so nothing that reads bytes promises to be pure.

local allocate = moonegg.import("bytes").allocate
local bytesOf = moonegg.import("bytes").bytesOf
local checkRange = moonegg.import("bytes").checkRange
local clampOffset = moonegg.import("array").clampOffset
local decode = moonegg.import("encodings").decode
local encode = moonegg.import("encodings").encode
local fromBytes = moonegg.import("bytes").fromBytes
local octetAt = moonegg.import("bytes").octetAt
local read = moonegg.import("fixed_width").read
local view = moonegg.import("bytes").view

local byte = string.byte

-- @opaque
local function show(buffer)
  local digits = string.gsub(decode("hex", bytesOf(buffer, 0, 50)), "..", " %0")
  local hidden = buffer.size - 50
  local more = hidden > 0 and string.format(" ... %d more byte%s", hidden, hidden > 1 and "s" or "") or ""
  return "<Buffer " .. string.sub(digits, 2) .. more .. ">"
end

-- @opaque @total @range -1 1
local function compareBytes(a, b)
  if a == b then return 0 end
  local i = 1
  while byte(a, i) == byte(b, i) do i = i + 1 end
  return (byte(a, i) or -1) < (byte(b, i) or -1) and -1 or 1
end

-- @opaque @range -1 1
local function compareParts(source, target, targetStart, targetEnd, sourceStart, sourceEnd)
  checkRange("targetEnd", targetEnd, 0, target.size)
  checkRange("sourceEnd", sourceEnd, 0, source.size)
  return compareBytes(bytesOf(source, sourceStart, sourceEnd), bytesOf(target, targetStart, targetEnd))
end

-- @opaque
local function fromArray(values)
  local octets = {}
  for i = 1, #values do octets[i] = math.floor(values[i] % 256) end
  return view({ octets = octets }, 0, #octets)
end

-- @opaque
local function toArray(buffer)
  local octets = {}
  for i = 1, buffer.size do octets[i] = octetAt(buffer, i - 1) end
  return octets
end

-- @opaque
local function joinedBytes(buffers)
  local parts = {}
  for i = 1, #buffers do parts[i] = bytesOf(buffers[i]) end
  return table.concat(parts)
end

-- @opaque
local function concatToLength(buffers, size)
  if #buffers == 0 then return fromBytes("") end
  checkRange("length", size, 0, 2147483647)
  local bytes = joinedBytes(buffers)
  return fromBytes(string.sub(bytes, 1, size) .. string.rep("\0", size - #bytes))
end

-- @opaque
local function slice(from, to, buffer)
  local first = clampOffset(from, buffer.size)
  return view(buffer.store, buffer.offset + first, math.max(0, clampOffset(to, buffer.size) - first))
end

-- @opaque @surrogates
local function readString(encoding, from, to, buffer)
  return decode(encoding, bytesOf(buffer, from, to))
end

return {
  alloc = allocate,
  showImpl = show,
  eqImpl = function(a, b) return bytesOf(a) == bytesOf(b) end,
  compareImpl = function(a, b) return compareBytes((bytesOf(a)), (bytesOf(b))) end,
  comparePartsImpl = compareParts,
  fromArray = fromArray,
  toArray = toArray,
  fromArrayBuffer = function(store) return view(store, 0, #(store.text or store.octets)) end,
  toArrayBuffer = function(buffer) return fromBytes((bytesOf(buffer))).store end,
  fromStringImpl = function(text, encoding) return fromBytes((encode(encoding, text))) end,
  toStringImpl = function(encoding, buffer) return decode(encoding, (bytesOf(buffer))) end,
  toStringSubImpl = readString,
  readStringImpl = readString,
  readImpl = read,
  concat = function(buffers) return fromBytes((joinedBytes(buffers))) end,
  concatToLength = concatToLength,
  sliceImpl = slice,
  size = function(buffer) return buffer.size end,

  getAtOffsetImpl = function(index, buffer)
    local octet = octetAt(buffer, index)
    if octet == nil then return moonegg.null end
    return moonegg.coerce(octet)
  end,
}
