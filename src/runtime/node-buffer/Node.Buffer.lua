local allocate = moonegg.import("bytes").allocate
local bytesOf = moonegg.import("bytes").bytesOf
local checkRange = moonegg.import("bytes").checkRange
local decode = moonegg.import("encodings").decode
local encode = moonegg.import("encodings").encode
local encodingNamed = moonegg.import("encodings").encodingNamed
local fromBytes = moonegg.import("bytes").fromBytes
local nodeError = moonegg.import("node_error").nodeError
local octetsOf = moonegg.import("bytes").octetsOf
local overwrite = moonegg.import("bytes").overwrite
local throw = moonegg.import("errors").throw
local write = moonegg.import("fixed_width").write

local unit = moonegg.unit

-- No pool is kept, but its size reads back as it was set.
local poolSize = 8192

-- @opaque
local function duplicate(buffer)
  return fromBytes(bytesOf(buffer))
end

-- @opaque @range 0 2147483647
local function writeString(name, offset, length, text, buffer)
  checkRange("offset", offset, 0, buffer.size)
  checkRange("length", length, 0, buffer.size)
  local encoding = encodingNamed(name)
  local bytes = string.sub(encoding.encode(text), 1, math.min(length, buffer.size - offset))
  return overwrite(buffer, offset, encoding.keepsCharacters and string.sub(bytes, 1, encoding.whole(bytes)) or bytes)
end

-- @opaque
local function setAt(octet, index, buffer)
  if index >= 0 and index < buffer.size then octetsOf(buffer)[buffer.offset + index + 1] = math.floor(octet % 256) end
  return unit
end

-- @opaque @range 0 2147483647
local function copy(from, to, source, targetStart, target)
  checkRange("targetStart", targetStart, 0, 2147483647)
  checkRange("sourceStart", from, 0, source.size)
  checkRange("sourceEnd", to, 0, 2147483647)
  return overwrite(target, targetStart, bytesOf(source, from, to))
end

-- @opaque
local function fill(octet, from, to, buffer)
  checkRange("offset", from, 0, 2147483647)
  checkRange("end", to, 0, buffer.size)
  overwrite(buffer, from, string.rep(string.char(octet % 256), to - from))
  return unit
end

-- @opaque
local function swap(buffer, width)
  if buffer.size % width ~= 0 then
    local message = string.format("Buffer size must be a multiple of %d-bits", width * 8)
    throw(nodeError("RangeError", "ERR_INVALID_BUFFER_SIZE", message))
  end
  overwrite(buffer, 0, (string.gsub(bytesOf(buffer), string.rep(".", width), string.reverse)))
  return buffer
end

-- What the target encoding lacks becomes a question mark.
-- @opaque
local function transcode(buffer, from, to)
  local text = decode(from, bytesOf(buffer))
  local lacking = to == "ascii" and "[\194-\244]" or (to == "latin1" or to == "binary") and "[\196-\244]"
  return fromBytes(encode(to, lacking and string.gsub(text, lacking .. "[\128-\191]*", "?") or text))
end

return {
  allocUnsafeImpl = allocate,
  allocUnsafeSlowImpl = allocate,
  freezeImpl = duplicate,
  thawImpl = duplicate,
  writeStringInternal = writeString,
  setAtOffsetImpl = setAt,
  copyImpl = copy,
  fillImpl = fill,
  swap16Impl = function(buffer) return swap(buffer, 2) end,
  swap32Impl = function(buffer) return swap(buffer, 4) end,
  swap64Impl = function(buffer) return swap(buffer, 8) end,
  transcodeImpl = transcode,
  poolSize = function() return poolSize end,

  setPoolSizeImpl = function(size)
    poolSize = size
    return moonegg.unit
  end,

  writeInternal = function(name, value, offset, buffer)
    write(name, value, offset, buffer)
    return moonegg.unit
  end,
}
