local isLuajit = moonegg.import("globals").isLuajit
local lower = moonegg.import("ascii").lower
local upper = moonegg.import("ascii").upper
local collate = moonegg.import("collate").collate
local trim = moonegg.import("space").trim
local substitute = moonegg.import("substitute").substitute
local classOf = moonegg.import("unicode").classOf
local lowerCases = moonegg.import("unicode").lowerCases
local mapWide = moonegg.import("unicode").mapWide
local upperCases = moonegg.import("unicode").upperCases
local sigmaRuns = moonegg.import("case_data").sigmaRuns
local asciiPrefix = moonegg.import("utf8").asciiPrefix
local characters = moonegg.import("utf8").characters
local decode = moonegg.import("utf8").decode
local hasLoneSurrogate = moonegg.import("utf8").hasLoneSurrogate
local joinPairs = moonegg.import("utf8").joinPairs
local previousPoint = moonegg.import("utf8").previousPoint
local splitPairs = moonegg.import("utf8").splitPairs

local concat, find, sub = table.concat, string.find, string.sub

-- The text around the first `limit` matches. The empty separator matches around every unit.
-- @opaque @total
local function piecesAround(separator, s, limit)
  if separator == "" then
    if limit == 1 then return { "", s } end
    local pieces = characters(s)
    table.insert(pieces, 1, "")
    pieces[#pieces + 1] = ""
    return pieces
  end
  local halves = #separator > 2 and hasLoneSurrogate(separator)
  if halves then separator, s = splitPairs(separator), splitPairs(s) end
  local pieces, count, position = { nil, nil, nil, nil }, 1, 1
  while count <= limit do
    local first, last = find(s, separator, position, true)
    if not first then break end
    pieces[count], count, position = sub(s, position, first - 1), count + 1, last + 1
  end
  pieces[count] = sub(s, position)
  if halves then
    for i = 1, count do pieces[i] = joinPairs(pieces[i]) end
  end
  return pieces
end

-- @opaque @total @detached
local function split(separator, s)
  if separator == "" then return characters(s) end
  return piecesAround(separator, s, #s)
end

-- @opaque @total @detached
local function joinWith(separator, pieces)
  return joinPairs(concat(pieces, separator))
end

-- @opaque @total @detached
local function replace(pattern, template, s, limit)
  local pieces = piecesAround(pattern, s, limit)
  if not find(template, "$", 1, true) then return joinWith(template, pieces) end
  local whole, from, noGroups = concat(pieces, pattern), 1, {}
  for i = 1, #pieces - 1 do
    from = from + #pieces[i]
    pieces[i] = pieces[i] .. substitute(template, whole, from, from + #pattern, noGroups)
    from = from + #pattern
  end
  return joinWith("", pieces)
end

-- A sigma is final after a cased letter, unless another follows. Case-ignorable characters do not count.
-- @opaque @total
local function isFinalSigma(s, position)
  local class, before, after = "i", position, position + 2
  while class == "i" and before > 1 do
    before = previousPoint(s, before)
    class = classOf(sigmaRuns, (decode(s, before)))
  end
  if class ~= "c" then return false end
  class = "i"
  while class == "i" and after <= #s do
    local code, following = decode(s, after)
    class, after = classOf(sigmaRuns, code), following
  end
  return class ~= "c"
end

-- On ASCII, the C library is right unless its locale is Turkish.
-- @opaque @total @detached
local function toLower(s)
  if not isLuajit and find(s, "^[^A-Z\128-\255]*$") then return s end
  if asciiPrefix(s) == #s and string.lower("I") == "i" then return string.lower(s) end
  local marked = string.gsub(s, "()\206\163", function(position) return isFinalSigma(s, position) and "\207\130" end)
  return mapWide(lower(marked), lowerCases())
end

-- @opaque @total @detached
local function toUpper(s)
  if asciiPrefix(s) == #s and string.upper("i") == "I" then return string.upper(s) end
  return mapWide(upper(s), upperCases())
end

return {
  toLower = toLower,
  toUpper = toUpper,
  trim = trim,
  split = function(separator) return function(s) return split(separator, s) end end,
  joinWith = function(separator) return function(pieces) return joinWith(separator, pieces) end end,

  replace = function(pattern) return function(template) return function(s)
    return replace(pattern, template, s, 1)
  end end end,

  replaceAll = function(pattern) return function(template) return function(s)
    return replace(pattern, template, s, 2147483647)
  end end end,

  _localeCompare = function(less) return function(equal) return function(greater)
    return function(a) return function(b)
      local order = collate(a, b)
      if moonegg.int_lt(order, 0) then return less elseif order == 0 then return equal else return greater end
    end end
  end end end,
}
