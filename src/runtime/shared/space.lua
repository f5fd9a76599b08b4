-- JavaScript's white space and line terminators.

local byte, find, sub = string.byte, string.find, string.sub

local wideSpaces = {
  ["\194\160"] = true, ["\225\154\128"] = true, ["\226\128\128"] = true, ["\226\128\129"] = true,
  ["\226\128\130"] = true, ["\226\128\131"] = true, ["\226\128\132"] = true, ["\226\128\133"] = true,
  ["\226\128\134"] = true, ["\226\128\135"] = true, ["\226\128\136"] = true, ["\226\128\137"] = true,
  ["\226\128\138"] = true, ["\226\128\168"] = true, ["\226\128\169"] = true, ["\226\128\175"] = true,
  ["\226\129\159"] = true, ["\227\128\128"] = true, ["\239\187\191"] = true,
}

-- The position of the first byte that is not part of a space.
-- @opaque @total
local function skipLeading(s)
  local first = 1
  while true do
    first = find(s, "[^ \t-\r]", first) or #s + 1
    local lead = byte(s, first)
    if not lead or lead < 194 then return first end
    local after = first + (lead == 194 and 2 or 3)
    if not wideSpaces[sub(s, first, after - 1)] then return first end
    first = after
  end
end

-- @opaque @total @detached
local function trim(s)
  local first, last = skipLeading(s), #s
  while last > first do
    local final = byte(s, last)
    if final == 32 or final >= 9 and final <= 13 then
      last = last - 1
    elseif final < 128 then
      break
    elseif wideSpaces[sub(s, last - 1, last)] then
      last = last - 2
    elseif wideSpaces[sub(s, last - 2, last)] then
      last = last - 3
    else
      break
    end
  end
  return sub(s, first, last)
end

return { skipLeading = skipLeading, trim = trim }
