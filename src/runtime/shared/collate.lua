-- Dictionary order, as in Unicode's default collation: letters decide first, then accents, then forms such as case.
-- Punctuation counts as letters. A character that `collation_data` lacks sorts by its code point, after the others.

local expansions = moonegg.import("collation_data").expansions
local order = moonegg.import("collation_data").order
local mapWide = moonegg.import("unicode").mapWide
local mappingOf = moonegg.import("unicode").mappingOf
local decode = moonegg.import("utf8").decode

local byte = string.byte

-- More than the letters that have a weight.
local UNLISTED = 0x10000

-- Each level's weights, by code point. An accent has the letter 0, and what is ignored has the accent 0 as well.
local letterOf, accentOf, formOf

-- @opaque
local function readWeights()
  letterOf, accentOf, formOf = {}, {}, {}
  local code, letter, accent, form = 0, 0, 0, 1
  for sign, distance, repeats in string.gmatch(order, "([=afl])(-?%d+)%*?(%d*)") do
    for _ = 1, tonumber(repeats) or 1 do
      if sign == "l" then letter, accent, form = letter + 1, 1, 1 end
      if sign == "a" then accent = math.max(accent, 1) + 1 end
      if sign == "f" then form = form + 1 end
      code = code + tonumber(distance)
      letterOf[code], accentOf[code], formOf[code] = letter, accent, form
    end
  end
end

-- The weights of the three levels, one after the other, each level closed by a 0.
-- @opaque
local function sortKey(s)
  local text, position = mapWide(s, mappingOf(expansions, "")), 1
  local letters, accents, forms = {}, {}, {}
  while position <= #text do
    local code, after = decode(text, position)
    if letterOf[code] ~= 0 then letters[#letters + 1] = letterOf[code] or UNLISTED + code end
    if accentOf[code] ~= 0 then accents[#accents + 1], forms[#forms + 1] = accentOf[code] or 1, formOf[code] or 1 end
    position = after
  end
  for _, level in ipairs({ accents, forms }) do
    letters[#letters + 1] = 0
    for i = 1, #level do letters[#letters + 1] = level[i] end
  end
  return letters
end

-- Negative, zero or positive, as `a` sorts before, with or after `b`.
-- @opaque @total @detached
local function collate(a, b)
  if a == b then return 0 end
  if not letterOf then readWeights() end
  -- Most comparisons end within a prefix of printable ASCII.
  for i = 1, #a do
    local left, right = byte(a, i), byte(b, i) or 0
    if left < 32 or left > 126 or right < 32 or right > 126 then break end
    if letterOf[left] ~= letterOf[right] then return letterOf[left] - letterOf[right] end
  end
  local left, right = sortKey(a), sortKey(b)
  for i = 1, math.min(#left, #right) do
    if left[i] ~= right[i] then return left[i] - right[i] end
  end
  return #left - #right
end

return { collate = collate }
