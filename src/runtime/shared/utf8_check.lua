-- Bytes from outside, which need not be UTF-8.

local byte, concat, find, gsub, sub = string.byte, table.concat, string.find, string.gsub, string.sub

-- The end of the character at a position, or of as much of one as is there, and whether it is whole.
-- @opaque @total
local function scan(s, position)
  local lead = byte(s, position)
  if lead < 0xC2 or lead > 0xF4 then return position, lead < 0x80 end
  local low = lead == 0xE0 and 0xA0 or lead == 0xF0 and 0x90 or 0x80
  local high = lead == 0xED and 0x9F or lead == 0xF4 and 0x8F or 0xBF
  local last = position + (lead < 0xE0 and 1 or lead < 0xF0 and 2 or 3)
  for i = position + 1, last do
    local c = byte(s, i)
    if not c or c < low or c > high then return i - 1, false end
    low, high = 0x80, 0xBF
  end
  return last, true
end

-- Nil for a run of bytes beyond ASCII that needs no repair.
-- @opaque @total
local function repairRun(run)
  local parts, copied, position = nil, 0, 1
  while position <= #run do
    local last, isWhole = scan(run, position)
    if not isWhole then
      parts = parts or {}
      parts[#parts + 1], copied = sub(run, copied + 1, position - 1) .. "\239\191\189", last
    end
    position = last + 1
  end
  return parts and concat(parts) .. sub(run, copied + 1)
end

-- With U+FFFD for each fault, as the Encoding Standard places them.
-- @opaque @total @unicode
local function repair(s)
  if not find(s, "[\128-\255]") then return s end
  return (gsub(s, "[\128-\255]+", repairRun))
end

-- @opaque @total
local function isValid(s)
  return repair(s) == s
end

-- How many bytes there are before a last character that is cut short.
-- @opaque @total
local function wholeLength(s)
  local lead = find(s, "[\194-\244][\128-\191]*$", math.max(1, #s - 2))
  if not lead then return #s end
  local last, isWhole = scan(s, lead)
  return last == #s and not isWhole and lead - 1 or #s
end

return { isValid = isValid, repair = repair, wholeLength = wholeLength }
