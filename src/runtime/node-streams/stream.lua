-- A stream is an EventEmitter with a `reader`, a `writer` or both. Writing never has to wait, so it never asks for
-- a pause.
--
-- A reader has a queue of `chunks`, which are bytes, or text once it has an `encoding`. Its `pull`, if it has one,
-- gives the next bytes or nil. A writer's `sink` takes bytes, and its `close` follows the last.

local emit = moonegg.import("emitter").emit
local fromBytes = moonegg.import("bytes").fromBytes
local newEmitter = moonegg.import("emitter").newEmitter
local newQueue = moonegg.import("queue").newQueue
local nextTick = moonegg.import("event_loop").nextTick
local nodeError = moonegg.import("node_error").nodeError
local push = moonegg.import("queue").push
local setImmediate = moonegg.import("event_loop").setImmediate
local shift = moonegg.import("queue").shift

local null = moonegg.null

-- @opaque
local function destroy(stream, failure)
  if stream.isDestroyed then return end
  stream.isDestroyed, stream.failure = true, failure
  nextTick(function()
    if failure then emit(stream, "error", failure) end
    emit(stream, "close")
  end)
end

-- @opaque
local function destroyIfSpent(stream)
  local reader, writer = stream.reader, stream.writer
  if (not reader or reader.hasEnded) and (not writer or writer.hasFinished) then destroy(stream) end
end

local supply

-- Asks the source for more or, if there is no more, announces the end.
-- @opaque
local function refill(stream)
  local reader = stream.reader
  if reader.isWaiting or reader.hasEnded or stream.isDestroyed then return end
  if reader.isExhausted and reader.length == 0 then
    reader.isWaiting = true
    nextTick(function()
      reader.hasEnded = true
      emit(stream, "end")
      destroyIfSpent(stream)
    end)
  elseif reader.pull and not reader.isExhausted then
    reader.isWaiting = true
    setImmediate(function()
      reader.isWaiting = false
      local isWanted = reader.isFlowing or stream.listeners.readable or reader.isAsked
      reader.isAsked = false
      if isWanted and not stream.isDestroyed then supply(stream, reader.pull()) end
    end)
  end
end

-- Removes `size` bytes, or all, and gives them to the listeners for data. Nil if there are not enough.
-- @opaque
local function take(stream, size)
  local reader = stream.reader
  if reader.length == 0 or size and (size <= 0 or size > reader.length and not reader.isExhausted) then return nil end
  size = math.min(size or reader.length, reader.length)
  local parts, lacking = {}, size
  while lacking > 0 do
    local first = reader.chunks.next
    parts[#parts + 1] = string.sub(first.value, 1, lacking)
    if #first.value > lacking then first.value = string.sub(first.value, lacking + 1) else shift(reader.chunks) end
    lacking = lacking - #parts[#parts]
  end
  reader.length = reader.length - size
  local chunk = reader.encoding and table.concat(parts) or fromBytes(table.concat(parts))
  emit(stream, "data", chunk)
  return chunk
end

-- @opaque
local function flow(stream)
  local reader = stream.reader
  while reader.isFlowing and reader.length > 0 and not stream.isDestroyed do take(stream, #reader.chunks.next.value) end
  if reader.isFlowing then refill(stream) end
end

-- @opaque
local function announce(stream)
  local reader = stream.reader
  if reader.isAnnouncing then return end
  reader.isAnnouncing = true
  nextTick(function()
    reader.isAnnouncing = false
    if stream.isDestroyed or reader.hasEnded then return end
    if reader.length > 0 or reader.isExhausted then emit(stream, "readable") else refill(stream) end
  end)
end

-- Adds bytes for the reader or, with nil, says that there are no more.
-- @opaque
function supply(stream, bytes)
  local reader, chunk = stream.reader, bytes or ""
  reader.isExhausted = reader.isExhausted or not bytes
  if reader.encoding then
    chunk = reader.undecoded .. chunk
    local count = bytes and reader.encoding.whole(chunk) or #chunk
    chunk, reader.undecoded = reader.encoding.decode(string.sub(chunk, 1, count)), string.sub(chunk, count + 1)
  end
  if chunk ~= "" then
    push(reader.chunks, nil, chunk)
    reader.length = reader.length + #chunk
  end
  if stream.listeners.readable then announce(stream) elseif not reader.isResuming then flow(stream) end
end

-- @opaque
local function setEncoding(stream, encoding)
  local reader, parts = stream.reader, {}
  if not reader.encoding then
    for entry in shift, reader.chunks do parts[#parts + 1] = entry.value end
    reader.length = 0
  end
  reader.encoding = encoding
  if parts[1] then
    supply(stream, table.concat(parts))
    if reader.isExhausted then supply(stream, nil) end
  end
end

-- @opaque
local function read(stream, size)
  local chunk = not stream.isDestroyed and take(stream, size)
  stream.reader.isAsked = not chunk
  if not chunk or stream.reader.length == 0 then refill(stream) end
  return chunk or null
end

-- @opaque
local function resume(stream)
  local reader = stream.reader
  if reader.isFlowing then return end
  reader.isFlowing = not stream.listeners.readable
  if reader.isResuming then return end
  reader.isResuming = true
  nextTick(function()
    reader.isResuming = false
    emit(stream, "resume")
    flow(stream)
  end)
end

-- @opaque
local function pause(stream)
  if stream.reader.isFlowing == false then return end
  stream.reader.isFlowing = false
  emit(stream, "pause")
end

-- `isFlowing` is nil until the stream is first paused or resumed.
-- @opaque
local function onListen(stream, name)
  if name == "data" and stream.reader.isFlowing == nil then
    resume(stream)
  elseif name == "readable" then
    stream.reader.isFlowing = false
    announce(stream)
  end
end

-- @opaque
local function newStream(reader, writer)
  local stream = newEmitter()
  stream.reader, stream.writer = reader, writer
  if reader then reader.chunks, reader.length, reader.undecoded, stream.onListen = newQueue(), 0, "", onListen end
  if writer then writer.corks, writer.held = 0, newQueue() end
  return stream
end

-- @opaque
local function flush(stream)
  for entry in shift, stream.writer.held do
    stream.writer.sink(entry.value)
    if entry.callback then nextTick(function() entry.callback(null) end) end
  end
end

-- @opaque
local function write(stream, bytes, callback)
  local writer = stream.writer
  if writer.isEnding or stream.isDestroyed then
    local failure = writer.isEnding and nodeError("Error", "ERR_STREAM_WRITE_AFTER_END", "write after end")
      or nodeError("Error", "ERR_STREAM_DESTROYED", "Cannot call write after a stream was destroyed")
    if callback then nextTick(function() callback(failure) end) end
    destroy(stream, failure)
    return false
  end
  push(writer.held, callback, bytes)
  if writer.corks == 0 then flush(stream) end
  return true
end

-- @opaque
local function finish(stream, callback)
  local writer = stream.writer
  if writer.isEnding or stream.isDestroyed then
    local failure = nodeError("Error", "ERR_STREAM_ALREADY_FINISHED", "Cannot call end after a stream was finished")
    if callback then nextTick(function() callback(failure) end) end
    return
  end
  writer.isEnding, writer.corks = true, 0
  flush(stream)
  if writer.close then writer.close() end
  nextTick(function()
    writer.hasFinished = true
    if callback then callback(null) end
    emit(stream, "finish")
    destroyIfSpent(stream)
  end)
end

return {
  destroy = destroy,
  finish = finish,
  flush = flush,
  newStream = newStream,
  pause = pause,
  read = read,
  resume = resume,
  setEncoding = setEncoding,
  supply = supply,
  write = write,
}
