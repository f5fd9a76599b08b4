-- Prepares a parsed regular expression for matching, and works out where a match can begin.
--
-- Runs of characters become `literal` nodes, and every other single character a `set` with its tables filled in:
-- `ab[0-9]` becomes `sequence { literal { text = "ab" }, set { members, ascii } }`. Every node learns whether it
-- is `nullable`, and `first`, the bytes that it may consume first.

local membership = moonegg.import("regex_set").membership
local range = moonegg.import("regex_set").range
local encode = moonegg.import("utf8").encode

-- @opaque @total
local function isAscii(item)
  if item.low then return item.high < 0x80 end
  for i = 1, #item do
    if not isAscii(item[i]) then return false end
  end
  return not (item.negated or item.categories or item.runs)
end

-- @opaque @total
local function setNode(set, flags)
  local node = { kind = "set", members = membership(set, flags), ascii = {}, first = {} }
  for code = 0, 127 do
    if node.members[code] then node.ascii[code], node.first[code] = true, true end
  end
  node.wide = not isAscii(set) or flags.ignoreCase and flags.unicode
  if node.wide then
    for code = 128, 255 do node.first[code] = true end
  end
  return node
end

-- Whether comparing bytes finds the character: it has one case, and is not half of a pair.
-- @opaque @total
local function isLiteral(node, flags)
  local code = node.code
  if not code or code >= 0xD800 and code <= 0xDFFF then return false end
  return not flags.ignoreCase or code < 65
end

-- @opaque
local function addAll(bytes, others)
  for code in pairs(others) do bytes[code] = true end
end

-- @opaque
local function flattenInto(items, node)
  if node.kind ~= "sequence" then
    items[#items + 1] = node
    return items
  end
  for i = 1, #node do flattenInto(items, node[i]) end
  return items
end

-- @opaque
local function planSequence(items, flags, plan)
  local sequence = { kind = "sequence", nullable = true, first = {} }
  for _, item in ipairs(items) do
    local last = sequence[#sequence]
    if not isLiteral(item, flags) then
      sequence[#sequence + 1] = plan(item, flags)
    elseif last and last.kind == "literal" then
      last.text = last.text .. encode(item.code)
    else
      local text = encode(item.code)
      sequence[#sequence + 1] = { kind = "literal", text = text, first = { [string.byte(text)] = true } }
    end
  end
  if #sequence == 1 then return sequence[1] end
  for _, item in ipairs(sequence) do
    if sequence.nullable then addAll(sequence.first, item.first) end
    sequence.nullable = sequence.nullable and item.nullable
  end
  sequence.anchored = sequence[1] and sequence[1].anchored
  return sequence
end

-- @opaque
local function plan(node, flags)
  local kind = node.kind
  if kind == "char" then return setNode({ range(node.code) }, flags) end
  if kind == "set" then return setNode(node.set, flags) end
  if kind == "sequence" then return planSequence(flattenInto({}, node), flags, plan) end
  node.body, node.first = node.body and plan(node.body, flags), {}
  if kind == "choice" then
    node.anchored = true
    for i = 1, #node do
      node[i] = plan(node[i], flags)
      addAll(node.first, node[i].first)
      node.nullable, node.anchored = node.nullable or node[i].nullable, node.anchored and node[i].anchored
    end
  elseif kind == "group" or kind == "repeat" then
    node.first, node.nullable = node.body.first, node.body.nullable or node.min == 0
    node.anchored = kind == "group" and node.body.anchored
  else
    node.nullable, node.anchored = true, kind == "start" and not flags.multiline
    if kind == "reference" then
      for code = 0, 255 do node.first[code] = true end
    end
  end
  return node
end

return { plan = plan }
