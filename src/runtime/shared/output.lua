-- Standard output and standard error, whatever `io.output` is. Each write is flushed, so that it keeps its place
-- among those of other processes. A host without them gets whole lines through `print`.

local global = moonegg.import("globals").global

-- @opaque
local io = global("io") or {}

-- The start of a line, which `print` cannot take yet.
local unfinished = ""

-- @opaque @detached
local function writeLine(text)
  local stream = io.stdout
  if stream then
    stream:write(text, "\n")
    stream:flush()
  else
    text, unfinished = unfinished .. text, ""
    print(text)
  end
end

-- @opaque
local function write(stream, text)
  if stream then
    stream:write(text)
    stream:flush()
    return
  end
  local lines, rest = string.match(text, "^(.*)\n(.*)")
  if lines then
    lines, unfinished = unfinished .. lines, ""
    print(lines)
  end
  unfinished = unfinished .. (rest or text)
end

-- @opaque @detached
local function writeOut(text)
  write(io.stdout, text)
end

-- The host's own output may be waiting in a buffer.
-- @opaque @detached
local function writeErr(text)
  if io.stdout then io.stdout:flush() end
  write(io.stderr, text)
end

return { writeErr = writeErr, writeLine = writeLine, writeOut = writeOut }
