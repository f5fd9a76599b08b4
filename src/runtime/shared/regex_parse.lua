-- Parses a JavaScript regular expression, with the web's leniencies when the unicode flag is off.
--
-- `(a|b)*` becomes `repeat { min = 0, body = group { body = choice { sequence { char }, sequence { char } } } }`.
-- The other kinds of node are `set`, `start`, `finish`, `boundary`, `look` and `reference`.
-- A fault is raised as `{ reason = text }`.

local lower = moonegg.import("ascii").lower
local escapeSets = moonegg.import("regex_set").escapeSets
local foldedWord = moonegg.import("regex_set").foldedWord
local lineBreaks = moonegg.import("regex_set").lineBreaks
local propertySet = moonegg.import("regex_set").propertySet
local range = moonegg.import("regex_set").range
local decode = moonegg.import("utf8").decode
local decodeUnit = moonegg.import("utf8").decodeUnit

local byte, find, match = string.byte, string.find, string.match

local controlEscapes = { t = 9, n = 10, v = 11, f = 12, r = 13 }

-- @opaque
local function refuse(reason)
  error({ reason = reason }, 0)
end

-- Consumes what a Lua pattern matches, and returns its captures, or true if it has none.
-- @opaque
local function accept(parser, pattern)
  local _, last, first, second, third = find(parser.source, "^" .. pattern, parser.position)
  if not last then return nil end
  parser.position = last + 1
  return first or true, second, third
end

-- @opaque
local function sees(parser, pattern)
  return find(parser.source, "^" .. pattern, parser.position) ~= nil
end

-- @opaque
local function nextCode(parser)
  local code, after = (parser.flags.unicode and decode or decodeUnit)(parser.source, parser.position)
  parser.position = after
  return code
end

-- References may point forwards, so the groups are counted first.
-- @opaque
local function surveyGroups(parser)
  local inClass = false
  while parser.position <= #parser.source do
    local token = accept(parser, "(\\.)") or accept(parser, "(.)")
    if token == "[" or token == "]" then
      inClass = token == "["
    elseif token == "(" and not inClass and (not sees(parser, "%?") or sees(parser, "%?<[^=!]")) then
      parser.groupCount = parser.groupCount + 1
      local name = accept(parser, "%?<([0-9A-Za-z_$\128-\255]+)>")
      if name then
        parser.names = parser.names or {}
        if parser.names[name] then refuse("Duplicate capture group name") end
        parser.names[name] = parser.groupCount
      end
    end
  end
  parser.position = 1
end

-- @opaque
local function unicodeEscape(parser)
  local digits = accept(parser, "u(%x%x%x%x)")
  if not parser.flags.unicode then return digits and tonumber(digits, 16) end
  local low = digits and find(digits, "^[dD][89abAB]") and accept(parser, "\\u([dD][c-fC-F]%x%x)")
  if low then return (tonumber(digits, 16) - 0xD7C0) * 0x400 + tonumber(low, 16) % 0x400 end
  digits = digits or accept(parser, "u{0*(%x%x?%x?%x?%x?%x?)}")
  if not digits or tonumber(digits, 16) > 0x10FFFF then refuse("Invalid Unicode escape") end
  return tonumber(digits, 16)
end

-- After a backslash: a set if the escape names one.
-- @opaque
local function setEscape(parser)
  local flags = parser.flags
  local letter = accept(parser, flags.unicode and "([dDsSwWpP])" or "([dDsSwW])")
  if not letter then return nil end
  local set = escapeSets[lower(letter)]
  if set == escapeSets.w and flags.unicode and flags.ignoreCase then set = foldedWord end
  set = set or propertySet(accept(parser, "{([^}]*)}") or "") or refuse("Invalid property name")
  return { set, negated = letter ~= lower(letter) }
end

-- After a backslash: the code of the character.
-- @opaque
local function characterEscape(parser, inClass)
  local strict = parser.flags.unicode
  if not sees(parser, ".") then refuse("\\ at end of pattern") end
  local control = accept(parser, "([tnvfr])")
  if control then return controlEscapes[control] end
  if inClass and accept(parser, "b") then return 8 end
  local letter = accept(parser, inClass and not strict and "c([0-9A-Za-z_])" or "c([A-Za-z])")
  if letter then return byte(letter) % 32 end
  local hex = accept(parser, "x(%x%x)")
  if hex then return tonumber(hex, 16) end
  local code = sees(parser, "u") and unicodeEscape(parser)
  if code then return code end
  if strict then
    if not sees(parser, "0%d") and accept(parser, "0") then return 0 end
    if not (sees(parser, "[]$^\\.*+?()[{}|/]") or inClass and sees(parser, "%-")) then refuse("Invalid escape") end
    return nextCode(parser)
  end
  local octal = accept(parser, "([0-3][0-7]?[0-7]?)") or accept(parser, "([4-7][0-7]?)")
  if octal then return tonumber(octal, 8) end
  if parser.names and sees(parser, "k") then refuse("Invalid escape") end
  return sees(parser, "c") and byte("\\") or nextCode(parser)
end

-- @opaque
local function classItem(parser)
  if not sees(parser, ".") then refuse("Unterminated character class") end
  if not accept(parser, "\\") then return range(nextCode(parser)) end
  return setEscape(parser) or range(characterEscape(parser, true))
end

-- @opaque
local function characterClass(parser)
  local set = { negated = accept(parser, "%^") }
  while not accept(parser, "]") do
    local item = classItem(parser)
    if sees(parser, "%-[^]]") then
      accept(parser, "%-")
      local last = classItem(parser)
      if item.low and last.low then
        if item.low > last.low then refuse("Range out of order in character class") end
        item = range(item.low, last.low)
      elseif parser.flags.unicode then
        refuse("Invalid character class")
      else
        item = { item, range(byte("-")), last }
      end
    end
    set[#set + 1] = item
  end
  return set
end

-- @opaque
local function escapeAtom(parser)
  local boundary = accept(parser, "([bB])")
  if boundary then return { kind = "boundary", negated = boundary == "B", assertion = true } end
  local digits = match(parser.source, "^[1-9]%d*", parser.position)
  if digits and tonumber(digits) <= parser.groupCount then
    accept(parser, "%d+")
    return { kind = "reference", group = tonumber(digits) }
  end
  if (parser.names or parser.flags.unicode) and accept(parser, "k") then
    local name = accept(parser, "<([^>]*)>") or refuse("Invalid named reference")
    local group = parser.names and parser.names[name] or refuse("Invalid named capture referenced")
    return { kind = "reference", group = group }
  end
  local set = setEscape(parser)
  return set and { kind = "set", set = { set } } or { kind = "char", code = characterEscape(parser, false) }
end

-- The least and the greatest count, if a quantifier follows.
-- @opaque
local function quantifier(parser)
  local symbol = accept(parser, "([*+?])")
  if symbol then return symbol == "+" and 1 or 0, symbol == "?" and 1 or math.huge end
  local min, comma, max = accept(parser, "{(%d+)(,?)(%d*)}")
  if not min then return nil end
  return tonumber(min), comma == "" and tonumber(min) or tonumber(max) or math.huge
end

-- After an opening parenthesis. `inner` parses what it encloses.
-- @opaque
local function parenthesised(parser, inner)
  local node
  local behind, sense = accept(parser, "%?(<?)([=!])")
  if behind then
    node = { kind = "look", backward = behind == "<", negated = sense == "!", firstGroup = parser.groupsSeen + 1 }
    node.assertion = node.backward or parser.flags.unicode
  elseif not accept(parser, "%?:") then
    if accept(parser, "%?<") then
      if not accept(parser, "[A-Za-z_$\128-\255][0-9A-Za-z_$\128-\255]*>") then refuse("Invalid capture group name") end
    elseif sees(parser, "%?") then
      refuse("Invalid group")
    end
    parser.groupsSeen = parser.groupsSeen + 1
    node = { kind = "group", group = parser.groupsSeen }
  end
  local body = inner(parser)
  if not accept(parser, "%)") then refuse("Unterminated group") end
  if not node then return { kind = "sequence", body } end
  node.body, node.lastGroup = body, parser.groupsSeen
  return node
end

-- @opaque
local function atom(parser, inner)
  if accept(parser, "%^") then return { kind = "start", assertion = true } end
  if accept(parser, "%$") then return { kind = "finish", assertion = true } end
  if accept(parser, "\\") then return escapeAtom(parser) end
  if accept(parser, "%(") then return parenthesised(parser, inner) end
  if accept(parser, "%[") then return { kind = "set", set = characterClass(parser) } end
  if accept(parser, "%.") then
    return { kind = "set", set = { not parser.flags.dotAll and lineBreaks or nil, negated = true } }
  end
  if quantifier(parser) or parser.flags.unicode and sees(parser, "{") then refuse("Nothing to repeat") end
  if parser.flags.unicode and sees(parser, "[]}]") then refuse("Lone quantifier brackets") end
  return { kind = "char", code = nextCode(parser) }
end

-- @opaque
local function term(parser, inner)
  local firstGroup = parser.groupsSeen + 1
  local node = atom(parser, inner)
  if node.assertion then return node end
  local min, max = quantifier(parser)
  if not min then
    if parser.flags.unicode and sees(parser, "{") then refuse("Incomplete quantifier") end
    return node
  end
  if min > max then refuse("numbers out of order in {} quantifier") end
  return {
    kind = "repeat", body = node, min = min, max = max, lazy = accept(parser, "%?"),
    firstGroup = firstGroup, lastGroup = parser.groupsSeen,
  }
end

-- @opaque
local function disjunction(parser)
  local choice = { kind = "choice" }
  repeat
    local sequence = { kind = "sequence" }
    while sees(parser, "[^|)]") do sequence[#sequence + 1] = term(parser, disjunction) end
    choice[#choice + 1] = sequence
  until not accept(parser, "|")
  return choice[2] and choice or choice[1]
end

-- The tree, the number of groups, and a table from names to groups if any has a name.
-- @opaque @pure
local function parse(source, flags)
  local parser = { source = source, flags = flags, position = 1, groupCount = 0, groupsSeen = 0 }
  surveyGroups(parser)
  local tree = disjunction(parser)
  if sees(parser, ".") then refuse("Unmatched ')'") end
  return tree, parser.groupCount, parser.names
end

return { parse = parse }
