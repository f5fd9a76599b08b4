-- Standard output and standard error, whatever `io.output` is. Each write is flushed, so that it keeps its place
-- among those of other processes. A host that lacks them, or has a log of its own, gets whole lines.

local global = moonegg.import("globals").global

-- @opaque
-- Neovim draws on its streams, unless it is headless.
-- @opaque @total
local function hasScreen(vim)
  local isKnown, screen = pcall(function() return vim and vim.api.nvim_list_uis()[1] end)
  return isKnown and screen
end

local hostLog = (global("moonegg_host") or {}).log
local io = not (hostLog or hasScreen(global("vim"))) and global("io") or {}

-- The start of a line, which a log cannot take yet.
local unfinished = ""

-- @opaque
local function logLine(text)
  local log, redis = hostLog or global("print"), global("redis")
  if log then log(text) elseif redis then redis.log(redis.LOG_NOTICE, text) end
end

-- @opaque @detached
local function writeLine(text)
  local stream = io.stdout
  if stream then
    stream:write(text, "\n")
    stream:flush()
  else
    text, unfinished = unfinished .. text, ""
    logLine(text)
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
    logLine(lines)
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
