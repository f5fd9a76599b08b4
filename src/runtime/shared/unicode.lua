-- Reads the tables of the `_data` files, each on its first use.

local lowerExpansions = moonegg.import("case_data").lowerExpansions
local lowerShifts = moonegg.import("case_data").lowerShifts
local upperExpansions = moonegg.import("case_data").upperExpansions
local upperShifts = moonegg.import("case_data").upperShifts
local encode = moonegg.import("utf8").encode

local floor, gmatch, gsub = math.floor, string.gmatch, string.gsub

local decodedRuns, decodedMappings = {}, {}

-- The letter that a table of runs gives to a code point. Line breaks in the table mean nothing.
-- @opaque @total
local function classOf(runs, code)
  local decoded = decodedRuns[runs]
  if not decoded then
    decoded = { starts = {}, letters = {} }
    local count, start = 0, 0
    for length, letter in gmatch(gsub(runs, "\n", ""), "(%d*)(%a)") do
      count = count + 1
      decoded.starts[count], decoded.letters[count] = start, letter
      start = start + (tonumber(length) or 1)
    end
    decodedRuns[runs] = decoded
  end
  local starts = decoded.starts
  local low, high = 1, #starts
  while low < high do
    local middle = floor((low + high + 1) / 2)
    if starts[middle] <= code then low = middle else high = middle - 1 end
  end
  return decoded.letters[low]
end

-- A table from each character to the text that replaces it.
-- @opaque @total
local function mappingOf(expansions, shifts)
  local mapping = decodedMappings[expansions]
  if mapping then return mapping end
  mapping = {}
  for first, count, step, delta in gmatch(shifts, "(%d+),(%d+),(%d+),(%S+)") do
    for i = 0, tonumber(count) - 1 do
      local code = tonumber(first) + i * tonumber(step)
      mapping[encode(code)] = encode(code + tonumber(delta))
    end
  end
  for code, codes in gmatch(expansions, "(%d+)(%S+)") do
    mapping[encode(tonumber(code))] = gsub(codes, ",(%d+)", function(each) return encode(tonumber(each)) end)
  end
  decodedMappings[expansions] = mapping
  return mapping
end

-- @opaque @total
local function upperCases()
  return mappingOf(upperExpansions, upperShifts)
end

-- @opaque @total
local function lowerCases()
  return mappingOf(lowerExpansions, lowerShifts)
end

-- Replaces the characters beyond ASCII.
-- @opaque @total
local function mapWide(s, mapping)
  return (gsub(s, "[\194-\244][\128-\191]+", mapping))
end

return {
  classOf = classOf,
  lowerCases = lowerCases,
  mapWide = mapWide,
  mappingOf = mappingOf,
  upperCases = upperCases,
}
