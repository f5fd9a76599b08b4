-- Scanning a string by index takes linear work, counted in VM instructions and in bytes that the library visits.

local support = require("support")
local identity = support.identity

-- Compiled traces run no hooks.
if jit then jit.off() end

local work = 0
local find, sub = string.find, string.sub

-- luacheck: push ignore 122
function string.find(s, pattern, start, plain)
  local first, last, capture = find(s, pattern, start, plain)
  work = work + (last or #s) - (start or 1) + 1
  return first, last, capture
end

-- Copying is some fifty times as fast as matching.
function string.sub(s, first, last)
  local part = sub(s, first, last)
  work = work + #part / 50
  return part
end
-- luacheck: pop

local Units = support.import("Data.String.CodeUnits", "_charAt _indexOfStartingAt length slice")
local charAt, length = Units._charAt(identity)(false), Units.length

local function workPerByte(scan, text)
  work = 0
  debug.sethook(function() work = work + 1000 end, "", 1000)
  scan(text)
  debug.sethook()
  return work / #text
end

local scans = {}

function scans.forwards(text)
  local offset = 0
  while offset < length(text) do
    assert(charAt(offset)(text))
    offset = offset + 1
  end
end

function scans.fromBothEnds(text)
  local last = length(text) - 1
  for offset = 0, last do assert(charAt(offset)(text) and charAt(last - offset)(text)) end
end

function scans.threeStringsAndShortWords(text)
  local second, third = "2" .. text, "é3" .. text
  for offset = 0, length(text) - 1 do
    assert(charAt(offset)(text) == charAt(offset + 1)(second))
    assert(charAt(offset + 2)(third) and length("né" .. offset % 100))
  end
end

function scans.manyStringsInTurn(text)
  local rows = {}
  for row = 1, 40 do rows[row] = (100 + row) .. text:sub(1, math.floor(#text / 8)):match(".* ") end
  for offset = 0, length(rows[1]) - 1 do
    for row = 1, 40 do assert(offset < length(rows[row]) and charAt(offset)(rows[row])) end
  end
end

function scans.byWords(text)
  local start, nextSpace = 0, Units._indexOfStartingAt(identity)(false)(" ")
  repeat
    local space = nextSpace(start)(text)
    start = space and Units.slice(start)(space)(text) and space + 1
  until not start
end

for _, phrase in ipairs({ "plain words, only ", "déjà vu 😀 €1 " }) do
  local function textOf(size) return phrase:rep(math.ceil(size / #phrase)) end
  for name, scan in pairs(scans) do
    local size = scan == scans.forwards and 2 ^ 20 or 2 ^ 16
    local small, large = workPerByte(scan, textOf(2 ^ 12)), workPerByte(scan, textOf(size))
    assert(large < 1.5 * small, ("%s on %q: %.1f per byte grew to %.1f"):format(name, phrase, small, large))
  end
end
