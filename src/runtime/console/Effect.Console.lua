local writeErr = moonegg.import("output").writeErr
local writeLine = moonegg.import("output").writeLine

-- A group replaces `out.write`, so that a program without groups carries no code for them.
local out = { write = writeLine }
local indentation = ""
local timers = {}

-- @opaque
local function indented(text)
  return indentation .. string.gsub(text, "\n", "\n" .. indentation)
end

-- @opaque
local function writeIndented(text)
  writeLine(indented(text))
end

-- @opaque
local function writeError(text)
  writeErr(indented(text) .. "\n")
end

-- @opaque
local function openGroup(label)
  writeIndented(label)
  indentation = indentation .. "  "
  out.write = writeIndented
end

-- @opaque
local function closeGroup()
  indentation = string.sub(indentation, 3)
end

-- @opaque
local function startTimer(label)
  if timers[label] then return writeError("Warning: Label '" .. label .. "' already exists for console.time()") end
  timers[label] = os.clock()
end

-- @opaque
local function reportTimer(label, caller)
  if not timers[label] then return writeError("Warning: No such label '" .. label .. "' for " .. caller) end
  local seconds = os.clock() - timers[label]
  local elapsed = seconds < 1 and string.format("%.3fms", seconds * 1000) or string.format("%.3fs", seconds)
  writeIndented(label .. ": " .. string.gsub(elapsed, "[^%dms]+", "."))
end

local function log(text) return function()
  out.write(moonegg.string_wellformed(text))
  return moonegg.unit
end end

local function warn(text) return function()
  writeError(moonegg.string_wellformed(text))
  return moonegg.unit
end end

local function group(label) return function()
  openGroup(moonegg.string_wellformed(label))
  return moonegg.unit
end end

return {
  log = log,
  info = log,
  debug = log,
  warn = warn,
  error = warn,
  group = group,
  groupCollapsed = group,

  groupEnd = function()
    closeGroup()
    return moonegg.unit
  end,

  time = function(label) return function()
    startTimer(label)
    return moonegg.unit
  end end,

  timeLog = function(label) return function()
    reportTimer(label, "console.timeLog()")
    return moonegg.unit
  end end,

  timeEnd = function(label) return function()
    reportTimer(label, "console.timeEnd()")
    timers[label] = nil
    return moonegg.unit
  end end,

  -- JavaScript clears only a terminal, and Lua cannot tell whether it writes to one.
  clear = function() return moonegg.unit end,
}
