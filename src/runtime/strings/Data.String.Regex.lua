-- A Regex is `{ source, letters, flags, groupCount, names, search, initials, lastIndex }`, where `search` and
-- `initials` are made by `regex_match`. As in JavaScript, one that is sticky and not global remembers in `lastIndex`
-- where `match` or `replace` left off, and those two and `test` go on from there.

local compile = moonegg.import("regex_match").compile
local registers = moonegg.import("regex_match").registers
local parse = moonegg.import("regex_parse").parse
local plan = moonegg.import("regex_plan").plan
local substitute = moonegg.import("substitute").substitute
local length = moonegg.import("units").length
local offsetOf = moonegg.import("units").offsetOf
local positionOf = moonegg.import("units").positionOf
local cut = moonegg.import("utf8").cut
local decode = moonegg.import("utf8").decode
local decodeUnit = moonegg.import("utf8").decodeUnit
local joinPairs = moonegg.import("utf8").joinPairs

local byte, find, gsub = string.byte, string.find, string.gsub

local lineBreakEscapes = { ["\n"] = "\\n", ["\r"] = "\\r", ["\226\128\168"] = "\\u2028", ["\226\128\169"] = "\\u2029" }

-- The source as it would stand between slashes.
-- @opaque @total @detached
local function displaySource(regex)
  if regex.source == "" then return "(?:)" end
  local inClass = false
  return (gsub(regex.source, "(\\?)(.[\128-\191]*)", function(backslash, character)
    if lineBreakEscapes[character] or backslash ~= "" then return lineBreakEscapes[character] end
    if character == "[" or character == "]" then inClass = character == "[" end
    return character == "/" and not inClass and "\\/"
  end))
end

-- @opaque @total
local function sortedLetters(letters)
  return (gsub("gimsuy", ".", function(letter) return find(letters, letter) and letter or "" end))
end

-- @opaque @total @detached
local function show(regex)
  return "/" .. displaySource(regex) .. "/" .. regex.letters
end

-- A Regex, or false and a message.
-- @opaque @detached
local function build(source, letters)
  local function has(letter) return find(letters, letter) ~= nil end
  local flags = {
    global = has("g"), ignoreCase = has("i"), multiline = has("m"), dotAll = has("s"), unicode = has("u"),
    sticky = has("y"),
  }
  letters = sortedLetters(letters)
  local parsed, tree, groupCount, names = pcall(parse, source, flags)
  if not parsed then
    return false, "Invalid regular expression: /" .. source .. "/" .. letters .. ": " .. (tree.reason or "Too deep")
  end
  local search, initials = compile(plan(tree, flags), groupCount, flags)
  return {
    source = source, letters = letters, flags = flags, groupCount = groupCount, names = names, search = search,
    initials = initials, lastIndex = 0,
  }
end

-- Appends the groups of the last match to `texts`, with `unset` for those that took no part.
-- @opaque
local function addGroups(texts, regex, s, unset)
  for group = 1, regex.groupCount do
    local to = registers[2 * group]
    texts[#texts + 1] = to and cut(s, registers[2 * group - 1], to) or unset
  end
  return texts
end

-- @opaque @total
local function afterCharacter(regex, s, position)
  local _, after = (regex.flags.unicode and decode or decodeUnit)(s, position)
  return after
end

-- The match after the one between `from` and `to`, if the regex is global.
-- @opaque
local function nextMatch(regex, s, from, to)
  if not regex.flags.global or from > #s then return nil end
  return regex.search(s, from == to and afterCharacter(regex, s, to) or to, regex.flags.sticky)
end

-- @opaque
local function peek(regex, s)
  local offset = regex.lastIndex
  if offset == 0 then return regex.search(s, 1, regex.flags.sticky) end
  if offset > length(s) then return nil end
  return regex.search(s, positionOf(s, offset), true)
end

-- @opaque
local function firstMatch(regex, s)
  local from, to = peek(regex, s)
  if regex.flags.sticky and not regex.flags.global then regex.lastIndex = to and offsetOf(s, to) or 0 end
  return from, to
end

-- @opaque @detached
local function test(regex, s)
  return peek(regex, s) ~= nil
end

-- The offset of the first match, or -1.
-- @opaque @total @range -1 2147483647
local function firstOffset(regex, s)
  local from = regex.search(s, 1, regex.flags.sticky)
  return from and offsetOf(s, from) or -1
end

-- Every match if the regex is global, and otherwise the first with its groups. False stands for none.
-- @opaque @detached
local function matches(regex, s)
  -- A lexer tries many anchored patterns at each token.
  local initials = regex.initials
  if initials and not initials[byte(s, 1)] then return false end
  local from, to = firstMatch(regex, s)
  if not from then return false end
  if not regex.flags.global then return addGroups({ cut(s, from, to) }, regex, s, false) end
  local texts, count = {}, 0
  while from do
    count = count + 1
    texts[count] = cut(s, from, to)
    from, to = nextMatch(regex, s, from, to)
  end
  return texts
end

-- `replacement` is given the positions of each match.
-- @opaque
local function replaceEach(regex, s, replacement)
  local pieces, count, position = {}, 1, 1
  local from, to = firstMatch(regex, s)
  while from do
    pieces[count] = cut(s, position, from)
    pieces[count + 1] = replacement(from, to)
    count, position = count + 2, to
    from, to = nextMatch(regex, s, from, to)
  end
  pieces[count] = cut(s, position, #s + 1)
  return joinPairs(table.concat(pieces))
end

-- @opaque @detached
local function replace(regex, template, s)
  local constant = not find(template, "$", 1, true)
  return replaceEach(regex, s, function(from, to)
    return constant and template or substitute(template, s, from, to, addGroups({}, regex, s, false), regex.names)
  end)
end

-- @opaque
local function replaceBy(regex, f, s)
  return replaceEach(regex, s, function(from, to) return f(cut(s, from, to), addGroups({}, regex, s, false)) end)
end

-- A group that took no part is undefined in JavaScript, which is no String; here it is empty.
-- @opaque @total @detached
local function split(regex, s)
  if s == "" then return regex.search(s, 1, true) and {} or { s } end
  local pieces, start, position = {}, 1, 1
  while position <= #s do
    local from, to = regex.search(s, position, false)
    if not from or from > #s then break end
    if to == start then
      position = afterCharacter(regex, s, from)
    else
      pieces[#pieces + 1] = cut(s, start, from)
      addGroups(pieces, regex, s, "")
      start, position = to, to
    end
  end
  pieces[#pieces + 1] = cut(s, start, #s + 1)
  return pieces
end

-- In place: the array is always fresh.
local function toMaybes(just, nothing, texts)
  for i = 1, #texts do
    local text = texts[i]
    if text == false then texts[i] = nothing else texts[i] = just(moonegg.pin(text)) end
  end
  return texts
end

return {
  showRegexImpl = show,
  source = displaySource,
  flagsImpl = function(regex) return regex.flags end,
  test = function(regex) return function(s) return test(regex, s) end end,
  split = function(regex) return function(s) return split(regex, s) end end,

  replace = function(regex) return function(template) return function(s)
    return replace(regex, template, s)
  end end end,

  regexImpl = function(left) return function(right) return function(source) return function(letters)
    local regex, message = build(source, letters)
    if regex == false then return left(moonegg.pin(message)) end
    return right(moonegg.pin(regex))
  end end end end,

  _match = function(just) return function(nothing) return function(regex) return function(s)
    local texts = matches(regex, s)
    if texts == false then return nothing end
    return just(toMaybes(just, nothing, moonegg.pin(texts)))
  end end end end,

  _replaceBy = function(just) return function(nothing) return function(regex) return function(f) return function(s)
    return replaceBy(regex, function(text, groups) return f(text)(toMaybes(just, nothing, groups)) end, s)
  end end end end end,

  _search = function(just) return function(nothing) return function(regex) return function(s)
    local offset = firstOffset(regex, s)
    if moonegg.int_lt(offset, 0) then return nothing end
    return just(offset)
  end end end end,
}
