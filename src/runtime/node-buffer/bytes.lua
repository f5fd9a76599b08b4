-- A Buffer is `size` bytes of a `store`, after the first `offset`. Slices share their store, which is also what an
-- ArrayBuffer is. A store has its bytes as `text` until one is written, and from then on as an array of `octets`.

local nodeError = moonegg.import("node_error").nodeError
local throw = moonegg.import("errors").throw

local byte, char, concat, min, sub = string.byte, string.char, table.concat, math.min, string.sub
local unpack = table.unpack or unpack

local metatable = { jsTag = "Uint8Array" }

-- @opaque
local function view(store, offset, size)
  return setmetatable({ store = store, offset = offset, size = size }, metatable)
end

-- @opaque
local function fromBytes(bytes)
  return view({ text = bytes }, 0, #bytes)
end

-- @opaque @total
local function textOf(octets, first, last)
  local parts = {}
  for from = first, last, 1000 do parts[#parts + 1] = char(unpack(octets, from, min(from + 999, last))) end
  return concat(parts)
end

-- The bytes from one offset up to another, as far as the buffer has them; by default, all.
-- @opaque
local function bytesOf(buffer, from, to)
  local store, offset = buffer.store, buffer.offset
  local first, last = offset + math.max(from or 0, 0) + 1, offset + min(to or buffer.size, buffer.size)
  if last < first then return "" end
  return store.text and sub(store.text, first, last) or textOf(store.octets, first, last)
end

-- Nil outside the buffer.
-- @opaque
local function octetAt(buffer, index)
  if index < 0 or index >= buffer.size then return nil end
  local store, position = buffer.store, buffer.offset + index + 1
  return store.text and byte(store.text, position) or store.octets[position]
end

-- The store's array, to write to.
-- @opaque
local function octetsOf(buffer)
  local store = buffer.store
  if store.text then
    local text, octets = store.text, {}
    for i = 1, #text do octets[i] = byte(text, i) end
    store.text, store.octets = nil, octets
  end
  return store.octets
end

-- Writes as many of the bytes as fit, and returns how many that is.
-- @opaque @range 0 2147483647
local function overwrite(buffer, index, bytes)
  local count, store = math.max(0, min(#bytes, buffer.size - index)), buffer.store
  if store.text and count == #store.text then
    store.text = sub(bytes, 1, count)
  elseif count > 0 then
    local octets, before = octetsOf(buffer), buffer.offset + index
    for i = 1, count do octets[before + i] = byte(bytes, i) end
  end
  return count
end

-- @opaque
local function checkRange(name, value, low, high)
  if value < low or value > high then
    local message = 'The value of "%s" is out of range. It must be >= %.0f and <= %.0f. Received %.0f'
    throw(nodeError("RangeError", "ERR_OUT_OF_RANGE", string.format(message, name, low, high, value)))
  end
end

-- @opaque
local function allocate(size)
  checkRange("size", size, 0, 2147483647)
  return fromBytes(string.rep("\0", size))
end

return {
  allocate = allocate,
  bytesOf = bytesOf,
  checkRange = checkRange,
  fromBytes = fromBytes,
  octetAt = octetAt,
  octetsOf = octetsOf,
  overwrite = overwrite,
  view = view,
}
