local bytesOf = moonegg.import("bytes").bytesOf
local destroy = moonegg.import("stream").destroy
local emit = moonegg.import("emitter").emit
local encode = moonegg.import("encodings").encode
local encodingNamed = moonegg.import("encodings").encodingNamed
local finish = moonegg.import("stream").finish
local flush = moonegg.import("stream").flush
local listen = moonegg.import("emitter").listen
local newStream = moonegg.import("stream").newStream
local nodeError = moonegg.import("node_error").nodeError
local pause = moonegg.import("stream").pause
local read = moonegg.import("stream").read
local resume = moonegg.import("stream").resume
local setEncoding = moonegg.import("stream").setEncoding
local supply = moonegg.import("stream").supply
local unlisten = moonegg.import("emitter").unlisten
local write = moonegg.import("stream").write

local null, unit = moonegg.null, moonegg.unit

-- The standard streams stay open.
-- @opaque
local function pipe(source, target, endsTarget)
  local link = { target = target }
  function link.onData(chunk) write(target, type(chunk) == "string" and encode("utf8", chunk) or bytesOf(chunk)) end
  function link.onEnd()
    if endsTarget and not target.writer.isStandard then finish(target) end
  end
  source.links = source.links or {}
  table.insert(source.links, link)
  listen(source, "data", link.onData)
  listen(source, "end", link.onEnd)
  emit(target, "pipe", source)
  resume(source)
  if source.reader.hasEnded then link.onEnd() end
  return unit
end

-- From `target`, or from all.
-- @opaque
local function unpipe(source, target)
  local kept = {}
  for _, link in ipairs(source.links or {}) do
    if target and link.target ~= target then
      kept[#kept + 1] = link
    else
      unlisten(source, "data", link.onData)
      unlisten(source, "end", link.onEnd)
      emit(link.target, "unpipe", source)
    end
  end
  if source.links and #kept == 0 then pause(source) end
  source.links = kept
  return unit
end

-- @opaque
local function pipeline(source, transforms, target, callback)
  local streams, isOver = { source }, false
  for i = 1, #transforms do streams[i + 1] = transforms[i] end
  streams[#streams + 1] = target
  local function conclude(failure)
    if isOver then return end
    isOver = true
    for i = 1, failure and #streams or 0 do destroy(streams[i], failure) end
    callback(failure or null)
  end
  for i, stream in ipairs(streams) do
    listen(stream, "error", conclude)
    listen(stream, "close", function()
      if stream == target and not stream.writer.hasFinished or stream ~= target and not stream.reader.hasEnded then
        conclude(nodeError("Error", "ERR_STREAM_PREMATURE_CLOSE", "Premature close"))
      end
    end)
    if i > 1 then pipe(streams[i - 1], stream, true) end
  end
  if target.writer.isStandard then listen(streams[#streams - 1], "end", conclude) end
  return listen(target, "finish", conclude)
end

-- @opaque
local function readableFrom(bytes)
  local stream = newStream({}, nil)
  supply(stream, bytes)
  supply(stream, nil)
  return stream
end

-- @opaque
local function newPassThrough()
  local stream
  stream = newStream({}, {
    sink = function(bytes) supply(stream, bytes) end,
    close = function() supply(stream, nil) end,
  })
  return stream
end

-- @opaque
local function addCorks(stream, count)
  stream.writer.corks = math.max(0, stream.writer.corks + count)
  if stream.writer.corks == 0 then flush(stream) end
  return unit
end

-- @opaque
local function heldLength(stream)
  local held, length = stream.writer.held, 0.0
  local entry = held.next
  while entry ~= held do length, entry = length + #entry.value, entry.next end
  return length
end

-- An action with no result, as an EffectFn that gives Unit.
-- @opaque @total
local function givingUnit(action)
  return function(stream, argument)
    action(stream, argument)
    return unit
  end
end

local function isDestroyed(stream) return stream.isDestroyed == true end

return {
  readChunkImpl = function(onBuffer, onString, chunk)
    if type(chunk) == "string" then return onString(moonegg.coerce(chunk)) end
    return onBuffer(moonegg.coerce(chunk))
  end,

  readImpl = function(stream) return read(stream, nil) end,
  readSizeImpl = read,
  resumeImpl = givingUnit(resume),
  pauseImpl = givingUnit(pause),
  isPausedImpl = function(stream) return stream.reader.isFlowing == false end,
  readableImpl = function(stream) return not stream.reader.hasEnded and not stream.isDestroyed end,
  readableEndedImpl = function(stream) return stream.reader.hasEnded == true end,
  readableFlowingImpl = function(stream) return stream.reader.isFlowing == true end,
  -- The package declares these two numbers as Booleans.
  readableHighWaterMarkImpl = function() return true end,
  readableLengthImpl = function(stream) return stream.reader.length > 0 end,

  -- @surrogates
  setEncodingImpl = function(stream, name)
    setEncoding(stream, (encodingNamed(name)))
    return moonegg.unit
  end,

  pipeImpl = function(source, target) return pipe(source, target, true) end,
  pipeCbImpl = function(source, target, options) return pipe(source, target, options["end"]) end,
  unpipeImpl = unpipe,
  unpipeAllImpl = function(source) return unpipe(source, nil) end,
  pipelineImpl = pipeline,

  writeImpl = function(stream, buffer) return write(stream, (bytesOf(buffer)), nil) end,
  writeCbImpl = function(stream, buffer, callback) return write(stream, (bytesOf(buffer)), callback) end,
  writeStringImpl = function(stream, text, name) return write(stream, (encode(name, text)), nil) end,
  writeStringCbImpl = function(stream, text, name, callback) return write(stream, (encode(name, text)), callback) end,
  corkImpl = function(stream) return addCorks(stream, 1) end,
  uncorkImpl = function(stream) return addCorks(stream, -1) end,
  -- Every write names its encoding.
  setDefaultEncodingImpl = function() return moonegg.unit end,
  endImpl = givingUnit(finish),
  endCbImpl = givingUnit(finish),
  writeableImpl = function(stream) return not stream.writer.isEnding and not stream.isDestroyed end,
  writeableEndedImpl = function(stream) return stream.writer.isEnding == true end,
  writeableFinishedImpl = function(stream) return stream.writer.hasFinished == true end,
  writeableCorkedImpl = function(stream) return stream.writer.corks > 0 end,
  writeableHighWaterMarkImpl = function() return 16384.0 end,
  writeableLengthImpl = heldLength,
  writeableNeedDrainImpl = function() return false end,

  destroyImpl = givingUnit(destroy),
  destroyErrorImpl = givingUnit(destroy),
  destroyedImpl = isDestroyed,
  closedImpl = isDestroyed,
  erroredImpl = function(stream) return stream.failure ~= nil end,
  allowHalfOpenImpl = function() return true end,

  readableFromStrImpl = function(text, name) return readableFrom((encode(name, text))) end,
  readableFromBufImpl = function(buffer) return readableFrom((bytesOf(buffer))) end,
  newPassThrough = newPassThrough,
}
