-- The sets of characters that a regular expression tests against.
--
-- A set is `{ negated, item, ... }`. An item is a range `{ low, high }`, a set of general categories
-- `{ categories }`, the differences `{ runs, base }` from another item, or another set.

local classOf = moonegg.import("unicode").classOf
local lowerCases = moonegg.import("unicode").lowerCases
local upperCases = moonegg.import("unicode").upperCases
local binaryProperties = moonegg.import("property_data").binaryProperties
local categoryLetters = moonegg.import("property_data").categoryLetters
local categoryRuns = moonegg.import("property_data").categoryRuns
local scripts = moonegg.import("property_data").scripts
local decode = moonegg.import("utf8").decode
local encode = moonegg.import("utf8").encode

-- @opaque @total
local function range(low, high)
  return { low = low, high = high or low }
end

local lineBreaks = { range(10), range(13), range(0x2028, 0x2029) }

local escapeSets = {
  d = { range(48, 57) },
  w = { range(48, 57), range(65, 90), range(95), range(97, 122) },
  s = {
    range(9, 13), range(32), range(0xA0), range(0x1680), range(0x2000, 0x200A), range(0x2028, 0x2029),
    range(0x202F), range(0x205F), range(0x3000), range(0xFEFF),
  },
}

-- Ignoring case under the unicode flag makes word characters of the long s and the Kelvin sign.
local foldedWord = { escapeSets.w, range(0x17F), range(0x212A) }

-- Long names, each with a Lua pattern for the short names that it covers.
local categoryNames = [[
 Letter=L. Cased_Letter=L[ult] LC=L[ult] Uppercase_Letter=Lu Lowercase_Letter=Ll Titlecase_Letter=Lt
 Modifier_Letter=Lm Other_Letter=Lo Mark=M. Combining_Mark=M. Nonspacing_Mark=Mn Spacing_Mark=Mc Enclosing_Mark=Me
 Number=N. Decimal_Number=Nd digit=Nd Letter_Number=Nl Other_Number=No Punctuation=P. punct=P.
 Connector_Punctuation=Pc Dash_Punctuation=Pd Open_Punctuation=Ps Close_Punctuation=Pe Initial_Punctuation=Pi
 Final_Punctuation=Pf Other_Punctuation=Po Symbol=S. Math_Symbol=Sm Currency_Symbol=Sc Modifier_Symbol=Sk
 Other_Symbol=So Separator=Z. Space_Separator=Zs Line_Separator=Zl Paragraph_Separator=Zp Other=C. Control=Cc
 cntrl=Cc Format=Cf Surrogate=Cs Private_Use=Co Unassigned=Cn]]

-- @opaque @total
local function categorySet(name)
  local short = string.match(categoryNames, " " .. name .. "=(%S+)") or #name == 1 and name .. "." or name
  local categories = {}
  for letter in string.gmatch(categoryLetters, "%f[%a]" .. short .. "=(%a)") do categories[letter] = true end
  return next(categories) and { categories = categories }
end

-- The two fields of the entry that has this name.
-- @opaque @total
local function entry(entries, name)
  return string.match(string.gsub(entries, "\n", ""), "," .. name .. ",[^:]*:([^:]*):([^;]*)")
end

-- @opaque @total
local function binarySet(name)
  local letters, runs = entry(binaryProperties, name)
  if not letters then return nil end
  local categories = {}
  for letter in string.gmatch(letters, ".") do categories[letter] = true end
  return { runs = runs, base = { categories = categories } }
end

-- The set that `\p{text}` names, or nil.
-- @opaque @total
local function propertySet(text)
  if string.find(text, "^[0-9A-Za-z_]+$") then return categorySet(text) or binarySet(text) end
  local property, name = string.match(text, "^([A-Za-z_]+)=([0-9A-Za-z_]+)$")
  if property == "General_Category" or property == "gc" then return categorySet(name) end
  if not property then return nil end
  local runs, extensions = entry(scripts, name)
  local script = runs and { runs = runs, base = {} }
  if property == "Script" or property == "sc" then return script end
  if property ~= "Script_Extensions" and property ~= "scx" then return nil end
  return script and { runs = extensions, base = script }
end

-- @opaque @total
local function contains(item, code)
  if item.low then return item.low <= code and code <= item.high end
  if item.categories then return item.categories[classOf(categoryRuns, code)] == true end
  if item.runs then
    local class = classOf(item.runs, code)
    return class == "i" or class == "o" and contains(item.base, code)
  end
  for i = 1, #item do
    if contains(item[i], code) then return not item.negated end
  end
  return item.negated == true
end

-- @opaque @total
local function mapSingle(mapping, code)
  local text = mapping[encode(code)]
  if not text then return code end
  local mapped, after = decode(text, 1)
  return after > #text and mapped or code
end

-- Two characters are the same but for case when they have the same canonical form.
-- @opaque @total
local function canonical(code, unicode)
  if code < 0x80 then return code >= 97 and code <= 122 and code - 32 or code end
  local upper = mapSingle(upperCases(), code)
  if not unicode then return upper < 0x80 and code or upper end
  -- The dotless i has an upper case, but folds to itself.
  if code == 0x131 then return code end
  local folded = mapSingle(lowerCases(), upper)
  return folded < 0x80 and canonical(folded) or folded
end

local caseGroupsByMode = {}

-- The characters with the same canonical form as `code`.
-- @opaque @total
local function caseVariants(code, unicode)
  local form = canonical(code, unicode)
  if form < 0x80 then
    if form < 65 or form > 90 then return { code } end
    return { form, form + 32, unicode and (form == 75 and 0x212A or form == 83 and 0x17F) or nil }
  end
  local groups = caseGroupsByMode[unicode]
  if not groups then
    groups = {}
    for _, mapping in ipairs({ upperCases(), lowerCases() }) do
      for character in pairs(mapping) do
        local member = decode(character, 1)
        local key = canonical(member, unicode)
        groups[key] = groups[key] or { key }
        table.insert(groups[key], member)
      end
    end
    caseGroupsByMode[unicode] = groups
  end
  return groups[form] or { code }
end

-- A table from codes to whether they match, filled on demand.
-- @opaque @total
local function membership(set, flags)
  local function test(code)
    if not flags.ignoreCase then return contains(set, code) end
    -- The negation of a class applies after case is ignored.
    for _, variant in ipairs(caseVariants(code, flags.unicode)) do
      if contains(set, variant) ~= (set.negated == true) then return not set.negated end
    end
    return set.negated == true
  end
  return setmetatable({}, {
    __index = function(members, code)
      members[code] = test(code)
      return members[code]
    end,
  })
end

-- `%`, `-`, `]` and `^`, which cannot be the end of a range.
local patternSymbols = { [37] = true, [45] = true, [93] = true, [94] = true }

-- A Lua pattern's class for a set of bytes, or nil if it is empty.
-- @opaque @total
local function byteClass(bytes)
  -- Lua 5.1 cannot have a zero byte in a pattern, so a set with one is written as a complement.
  local negated, text = bytes[0] == true, ""
  local function listed(code) return code >= 1 and code <= 255 and (bytes[code] == true) ~= negated end
  local function inRange(code) return listed(code) and not patternSymbols[code] end
  for code = 1, 255 do
    if listed(code) then
      if patternSymbols[code] then
        text = text .. "%" .. string.char(code)
      elseif not inRange(code - 1) then
        text = text .. string.char(code)
      elseif not inRange(code + 1) then
        text = text .. "-" .. string.char(code)
      end
    end
  end
  if text == "" then return negated and "." or nil end
  return (negated and "[^" or "[") .. text .. "]"
end

return {
  byteClass = byteClass,
  canonical = canonical,
  escapeSets = escapeSets,
  foldedWord = foldedWord,
  lineBreaks = lineBreaks,
  membership = membership,
  propertySet = propertySet,
  range = range,
}
