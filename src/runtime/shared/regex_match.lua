-- Compiles a planned regular expression to a backtracking matcher.
--
-- Each node becomes a step, `function(s, position, top)`, that tail-calls the step after it or `fail`, so the Lua
-- stack never grows with the input. What to try on failure is on `trail`, three entries at a time with the last at
-- `top`: an extra value, a position, and the step to resume with them. A match returns its end position.

local byteClass = moonegg.import("regex_set").byteClass
local canonical = moonegg.import("regex_set").canonical
local escapeSets = moonegg.import("regex_set").escapeSets
local lineBreaks = moonegg.import("regex_set").lineBreaks
local membership = moonegg.import("regex_set").membership
local decode = moonegg.import("utf8").decode
local decodeUnit = moonegg.import("utf8").decodeUnit
local previousPoint = moonegg.import("utf8").previousPoint
local previousUnit = moonegg.import("utf8").previousUnit

local byte, find, sub = string.byte, string.find, string.sub

local trail = {}

-- Group n spans `registers[2n - 1]` to `registers[2n]`, which is false while it is unset. Loops use those above.
local registers = {}

-- @opaque
local function fail(s, top)
  return trail[top](s, trail[top - 1], top - 3, trail[top - 2])
end

-- @opaque
local function succeed(_, position)
  return position
end

-- @opaque
local function giveUp()
  return nil
end

-- @opaque
local function restore(s, register, top, value)
  registers[register] = value
  return fail(s, top)
end

-- Sets a register until the matcher backtracks past this point, and returns the new top.
-- @opaque
local function assign(top, register, value)
  trail[top + 1], trail[top + 2], trail[top + 3] = registers[register] or false, register, restore
  registers[register] = value
  return top + 3
end

-- @opaque
local function newRegister(context)
  context.registerCount = context.registerCount + 1
  return context.registerCount
end

-- A function from a position to the code next to it and the position beyond that, or to nil at the edge.
-- @opaque
local function reader(flags, backward)
  local decodeNext = flags.unicode and decode or decodeUnit
  if not backward then
    return function(s, position)
      if position <= #s then return decodeNext(s, position) end
    end
  end
  local previous = flags.unicode and previousPoint or previousUnit
  return function(s, position)
    if position > 1 then
      local start = previous(s, position)
      return decodeNext(s, start), start
    end
  end
end

-- @opaque
local function literalStep(node, after, _, backward)
  local text, size, lead = node.text, #node.text, byte(node.text)
  if backward then
    return function(s, position, top)
      local start = position - size
      if start >= 1 and sub(s, start, position - 1) == text then return after(s, start, top) end
      return fail(s, top)
    end
  end
  return function(s, position, top)
    if byte(s, position) == lead and (size == 1 or sub(s, position, position + size - 1) == text) then
      return after(s, position + size, top)
    end
    return fail(s, top)
  end
end

-- @opaque
local function setStep(node, after, context, backward)
  local ascii, members, read = node.ascii, node.members, reader(context.flags, backward)
  local function anyCharacter(s, position, top)
    local code, beyond = read(s, position)
    if code and members[code] then return after(s, beyond, top) end
    return fail(s, top)
  end
  if backward then return anyCharacter end
  return function(s, position, top)
    local lead = byte(s, position)
    if ascii[lead] then return after(s, position + 1, top) end
    if lead and lead >= 0x80 then return anyCharacter(s, position, top) end
    return fail(s, top)
  end
end

-- A greedy `set*`, which leaves one entry on the trail however much it takes.
-- @opaque
local function runStep(node, after, context)
  local ascii, members, wide = node.ascii, node.members, node.wide
  local pattern = "^" .. (byteClass(ascii) or "") .. "*"
  local read = reader(context.flags, false)
  local previous = context.flags.unicode and previousPoint or previousUnit
  local function giveBack(s, position, top, start)
    position = byte(s, position - 1) < 0x80 and position - 1 or previous(s, position)
    if position <= start then return after(s, start, top) end
    trail[top + 2] = position
    return after(s, position, top + 3)
  end
  return function(s, start, top)
    local position = start
    while true do
      local lead = byte(s, position)
      if ascii[lead] then
        local _, last = find(s, pattern, position + 1)
        position = last + 1
        if not wide then break end
      elseif wide and lead and lead >= 0x80 then
        local code, beyond = read(s, position)
        if not members[code] then break end
        position = beyond
      else
        break
      end
    end
    if position == start then return after(s, position, top) end
    trail[top + 1], trail[top + 2], trail[top + 3] = start, position, giveBack
    return after(s, position, top + 3)
  end
end

-- Tries `preferred`, then `other`. `first`, if given, has the bytes with which `preferred` can begin.
-- @opaque
local function eitherStep(preferred, other, first)
  return function(s, position, top)
    if first and not first[byte(s, position)] then return other(s, position, top) end
    trail[top + 1], trail[top + 2], trail[top + 3] = false, position, other
    return preferred(s, position, top + 3)
  end
end

-- @opaque
local function firstBytes(node, backward)
  return not (backward or node.nullable) and node.first
end

-- @opaque
local function choiceStep(node, after, context, backward)
  local step = context.compile(node[#node], after, context, backward)
  for i = #node - 1, 1, -1 do
    step = eitherStep(context.compile(node[i], after, context, backward), step, firstBytes(node[i], backward))
  end
  return step
end

-- @opaque
local function sequenceStep(node, after, context, backward)
  local step = after
  for i = 1, #node do step = context.compile(node[backward and i or #node + 1 - i], step, context, backward) end
  return step
end

-- @opaque
local function groupStep(node, after, context, backward)
  local entry, finish = newRegister(context), 2 * node.group
  local body = context.compile(node.body, function(s, position, top)
    local from, to = registers[entry], position
    if backward then from, to = to, from end
    return after(s, position, assign(assign(top, finish - 1, from), finish, to))
  end, context, backward)
  return function(s, position, top) return body(s, position, assign(top, entry, position)) end
end

-- Each round starts with the groups inside it unset, and an optional round may not match nothing.
-- @opaque
local function loopStep(node, after, context, backward)
  local min, max, firstGroup, lastGroup = node.min, node.max, node.firstGroup, node.lastGroup
  local counter = (min > 0 or max < math.huge) and newRegister(context)
  local origin = node.body.nullable and newRegister(context)
  local body, optional
  local function round(s, position, top)
    if counter then top = assign(top, counter, registers[counter] + 1) end
    if origin then top = assign(top, origin, position) end
    for group = firstGroup, lastGroup do top = assign(top, 2 * group, false) end
    return body(s, position, top)
  end
  local function decide(s, position, top)
    local count = counter and registers[counter]
    if count and count < min then return round(s, position, top) end
    if count == max then return after(s, position, top) end
    return optional(s, position, top)
  end
  optional = node.lazy and eitherStep(after, round) or eitherStep(round, after, firstBytes(node.body, backward))
  body = context.compile(node.body, origin and function(s, position, top)
    if position == registers[origin] and (not counter or registers[counter] > min) then return fail(s, top) end
    return decide(s, position, top)
  end or counter and decide or optional, context, backward)
  if not counter then return optional end
  return function(s, position, top) return decide(s, position, assign(top, counter, 0)) end
end

-- @opaque
local function repeatStep(node, after, context, backward)
  local body = node.body
  if node.min == 0 and node.max == 1 and not body.nullable then
    local once = context.compile(body, after, context, backward)
    return node.lazy and eitherStep(after, once) or eitherStep(once, after, firstBytes(body, backward))
  end
  if body.kind ~= "set" or node.lazy or backward or node.min > 1 or node.max < math.huge then
    return loopStep(node, after, context, backward)
  end
  local run = runStep(body, after, context)
  return node.min == 0 and run or setStep(body, run, context, false)
end

-- A lookaround is never re-entered: its part of the trail is dropped, so its groups are saved beforehand.
-- @opaque
local function lookStep(node, after, context)
  local body = context.compile(node.body, succeed, context, node.backward)
  local negated, firstRegister, lastRegister = node.negated, 2 * node.firstGroup - 1, 2 * node.lastGroup
  return function(s, position, top)
    for register = firstRegister, lastRegister do top = assign(top, register, registers[register]) end
    trail[top + 1], trail[top + 2], trail[top + 3] = false, false, giveUp
    if (body(s, position, top + 3) == nil) == negated then return after(s, position, top) end
    return fail(s, top)
  end
end

-- @opaque
local function referenceStep(node, after, context, backward)
  local flags, finish, read = context.flags, 2 * node.group, reader(context.flags, backward)
  return function(s, position, top)
    local from, to = registers[finish - 1], registers[finish]
    if not to then return after(s, position, top) end
    if backward then from, to = to, from end
    while backward and from > to or not backward and from < to do
      local expected, actual
      expected, from = read(s, from)
      actual, position = read(s, position)
      if actual and flags.ignoreCase then
        expected, actual = canonical(expected, flags.unicode), canonical(actual, flags.unicode)
      end
      if expected ~= actual then return fail(s, top) end
    end
    return after(s, position, top)
  end
end

-- `^` and `$`.
-- @opaque
local function edgeStep(node, after, context)
  local atStart, multiline = node.kind == "start", context.flags.multiline
  local breaks, read = membership(lineBreaks, {}), reader(context.flags, atStart)
  return function(s, position, top)
    if position == (atStart and 1 or #s + 1) or multiline and breaks[read(s, position)] then
      return after(s, position, top)
    end
    return fail(s, top)
  end
end

-- @opaque
local function boundaryStep(node, after, context)
  local flags, negated = context.flags, node.negated
  local word, readBefore, readAfter = membership(escapeSets.w, flags), reader(flags, true), reader(flags, false)
  return function(s, position, top)
    local left, right = position > 1 and byte(s, position - 1) or 0, byte(s, position) or 0
    if left >= 0x80 then left = readBefore(s, position) end
    if right >= 0x80 then right = readAfter(s, position) end
    if (word[left] == word[right]) == negated then return after(s, position, top) end
    return fail(s, top)
  end
end

local stepBuilders = {
  boundary = boundaryStep, choice = choiceStep, finish = edgeStep, group = groupStep, literal = literalStep,
  look = lookStep, reference = referenceStep, ["repeat"] = repeatStep, sequence = sequenceStep, set = setStep,
  start = edgeStep,
}

-- @opaque
local function compileNode(node, after, context, backward)
  return stepBuilders[node.kind](node, after, context, backward)
end

-- A function that finds the first match at or after a position, or only at it if `sticky`. It returns the match's
-- two positions, and leaves those of the groups in `registers`. A second result is the set of the bytes that a
-- text must start with, if there is one.
-- @opaque
local function compile(tree, groupCount, flags)
  local context = { flags = flags, registerCount = 2 * groupCount, compile = compileNode }
  local step, first = compileNode(tree, succeed, context, false), firstBytes(tree, false)
  local prefix = (tree.kind == "sequence" and tree[1] or tree).text
  local opening, anchored, read = prefix or first and byteClass(first), tree.anchored, reader(flags, false)
  local function search(s, position, sticky)
    for group = 1, groupCount do registers[2 * group] = false end
    trail[1], trail[2], trail[3] = false, false, giveUp
    local once = sticky or anchored
    while position do
      local lead = byte(s, position)
      if not first or first[lead] then
        local finish = step(s, position, 3)
        if finish then return position, finish end
      end
      if once or not lead then return nil end
      position = lead < 0x80 and position + 1 or select(2, read(s, position))
      if opening then position = find(s, opening, position, prefix ~= nil) end
    end
  end
  return search, anchored and not flags.sticky and first
end

return { compile = compile, registers = registers }
