-- Offsets agree with a list of the units, in any order of access, among several strings and their rests.

local support = require("support")
local expect, identity = support.expect, support.identity

local Units = support.import("Data.String.CodeUnits",
  "_charAt _indexOfStartingAt length slice drop toCharArray fromCharArray")
local charAt, indexOf = Units._charAt(identity)(false), Units._indexOfStartingAt(identity)(false)

local seed = 1
local function below(limit)
  seed = seed * 16807 % 2147483647
  return seed % limit
end

local PIECES = { "a", "b", " ", "é", "€", "😀", "\237\160\189x" }

local function text()
  local pieces = { ("plain "):rep(below(3) * below(20)) }
  for i = 2, below(4) * below(60) do pieces[i] = PIECES[below(#PIECES) + 1] end
  return table.concat(pieces)
end

local function between(units, from, to)
  local part = {}
  for offset = from, math.min(to, #units) - 1 do part[#part + 1] = units[offset + 1] end
  return Units.fromCharArray(part)
end

local function check(s, offset)
  local units, choice = Units.toCharArray(s), below(5)
  if choice == 0 then
    expect(Units.length(s), #units)
  elseif choice == 1 then
    for near = offset, offset + below(5) do expect(charAt(near)(s), units[near + 1] or false) end
  elseif choice == 2 then
    local to = below(#units + 3)
    expect(Units.slice(offset)(to)(s), between(units, offset, to))
  elseif choice == 3 then
    local found = offset
    while found < #units and units[found + 1] ~= "b" do found = found + 1 end
    expect(indexOf("b")(offset)(s), found < #units and found)
  else
    local count = below(2) == 0 and below(6) or offset
    local rest = Units.drop(count)(s)
    expect(rest, between(units, count, #units))
    return rest
  end
  return s
end

for _ = 1, 150 do
  local texts = { text(), text(), text() }
  for _ = 1, 40 do
    local which = below(3) + 1
    texts[below(8) == 0 and below(3) + 1 or which] = check(texts[which], below(#texts[which] + 3))
  end
  if below(10) == 0 then collectgarbage() end
end
