-- Event emitters and streams.
-- luacheck: globals moonegg_host

moonegg_host = { manual = true }
local modules = dofile(arg[1])
local Stream, Emitter = modules["Node.Stream"], modules["Node.EventEmitter"]
local Buffer = modules["Node.Buffer.Immutable"]

local events = {}

local function note(label)
  return function(value)
    if type(value) == "table" then value = value.message or Buffer.toStringImpl("utf8", value) end
    events[#events + 1] = label .. (value and ":" .. value or "")
  end
end

local function watch(stream, names)
  for name in names:gmatch("%S+") do Emitter.unsafeOn(stream, name, note(name)) end
  return stream
end

local function expectEvents(expected)
  repeat until not moonegg_host.step(0)
  local actual = table.concat(events, " ")
  events = {}
  if actual ~= expected then error("expected " .. expected .. ", got " .. actual, 2) end
end

local emitter, removed = Emitter.new(), note("removed")
local emit = Emitter.unsafeEmitFn(emitter)
Emitter.unsafeOnce(emitter, "e", note("once"))
Emitter.unsafeOn(emitter, "e", removed)
Emitter.unsafePrependListener(emitter, "e", function() Emitter.unsafeOff(emitter, "e", removed) end)
assert(emit("e", "1") and emit("e", "2") and emit("other") == false and not pcall(emit, "error", "unheard"))
expectEvents("once:1 removed:1")

-- A character that is split between two writes arrives whole.
local through = Stream.newPassThrough()
Stream.setEncodingImpl(through, "UTF8")
Stream.writeImpl(through, Buffer.fromArray({ 97, 0xC3 }))
Stream.writeImpl(through, Buffer.fromArray({ 0xA9 }))
Stream.endImpl(watch(through, "data end close"))
expectEvents("data:a data:é end close")

local paused = watch(Stream.readableFromStrImpl("abcde", "utf8"), "readable end")
expectEvents("readable")
note("read")(Stream.readSizeImpl(paused, 2))
note("read")(Stream.readImpl(paused))
assert(Stream.readImpl(paused) == nil)
expectEvents("read:ab read:cde end")

local target = watch(Stream.newPassThrough(), "data")
Stream.pipelineImpl(Stream.readableFromStrImpl("6869", "hex"), { Stream.newPassThrough() }, target, note("done"))
expectEvents("data:hi done")

local source = Stream.newPassThrough()
Stream.pipelineImpl(source, {}, Stream.newPassThrough(), note("done"))
Stream.destroyErrorImpl(source, { message = "broken" })
expectEvents("done:broken")

local ended = watch(Stream.newPassThrough(), "error")
Stream.endImpl(ended)
assert(Stream.writeStringImpl(ended, "more", "utf8") == false)
expectEvents("error:write after end")
