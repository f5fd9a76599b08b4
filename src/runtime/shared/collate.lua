-- Dictionary order, after Unicode's default collation: letters decide first, then accents, then case.
-- Characters that are neither ASCII nor accented forms of a letter sort by code point, after ASCII.

local lowerCases = moonegg.import("unicode").lowerCases
local mapWide = moonegg.import("unicode").mapWide
local mappingOf = moonegg.import("unicode").mappingOf
local decompositions = moonegg.import("unicode_data").decompositions
local decode = moonegg.import("utf8").decode

local byte = string.byte

local asciiOrder = "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz"

-- @opaque @total
local function weighAscii()
  local weights = {}
  for weight = 1, #asciiOrder do
    weights[byte(asciiOrder, weight)], weights[byte(string.upper(asciiOrder), weight)] = weight, weight
  end
  return weights
end

-- By code. Control characters have none, and are ignored.
local asciiWeights = weighAscii()

local accentRanks = {
  [0x301] = 1, [0x300] = 2, [0x306] = 3, [0x302] = 4, [0x30C] = 5, [0x30A] = 6, [0x308] = 7, [0x30B] = 8,
  [0x303] = 9, [0x307] = 10, [0x338] = 11, [0x327] = 12, [0x328] = 13, [0x304] = 14,
}

-- Letters that sort as accented forms although Unicode does not decompose them: ß, æ, œ, ø, ł, đ, ð.
local variants = {
  ["\195\159"] = "s\205\175s", ["\195\166"] = "a\205\175e", ["\197\147"] = "o\205\175e", ["\195\184"] = "o\204\184",
  ["\197\130"] = "l\204\181", ["\196\145"] = "d\204\181", ["\195\176"] = "d\205\175",
}

-- The weights of the three levels, one after the other, each level closed by a 0.
-- @opaque @total
local function sortKey(s)
  local letters, accents, cases, lower = {}, {}, {}, lowerCases()
  for character in string.gmatch(mapWide(s, mappingOf(decompositions, "")), "[^\128-\191][\128-\191]*") do
    local folded = lower[character] or character
    local text, position = variants[folded] or folded, 1
    while position <= #text do
      local code, after = decode(text, position)
      if code >= 0x300 and code < 0x370 then
        accents[#accents + 1] = 1 + (accentRanks[code] or code)
      else
        local weight = code >= 0x80 and code or asciiWeights[code]
        if weight then
          letters[#letters + 1], accents[#accents + 1], cases[#cases + 1] = weight, 1, lower[character] and 2 or 1
        end
      end
      position = after
    end
  end
  for _, level in ipairs({ accents, cases }) do
    letters[#letters + 1] = 0
    for i = 1, #level do letters[#letters + 1] = level[i] end
  end
  return letters
end

-- Negative, zero or positive, as `a` sorts before, with or after `b`.
-- @opaque @total
local function collate(a, b)
  if a == b then return 0 end
  for i = 1, #a do
    local left, right = asciiWeights[byte(a, i)], asciiWeights[byte(b, i)]
    if not (left and right) then break end
    if left ~= right then return left - right end
  end
  local left, right = sortKey(a), sortKey(b)
  for i = 1, math.min(#left, #right) do
    if left[i] ~= right[i] then return left[i] - right[i] end
  end
  return #left - #right
end

return { collate = collate }
