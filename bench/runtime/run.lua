-- Times the built-in runtime on small and large inputs, in nanoseconds per element.
--
-- Usage, from the project's root: MOONEGG=target/release/moonegg lua bench/runtime/run.lua [PATTERN]

package.path = "tests/runtime/?.lua;" .. package.path
local support = require("support")
local identity, import = support.identity, support.import

local Array = import("Data.Array", "rangeImpl reverse concat sliceImpl sortByImpl filterImpl _updateAt")
local Semigroup = import("Data.Semigroup", "concatArray")
local Traversable = import("Data.Traversable", "traverseArrayImpl")
local Units = import("Data.String.CodeUnits", "_charAt length drop slice toCharArray fromCharArray _indexOf")
local Common = import("Data.String.Common", "split joinWith replaceAll toUpper trim _localeCompare")
local Regex = import("Data.String.Regex", "regexImpl _match replace test")
local Object = import("Foreign.Object", "keys _copyST _fmapObject")
local Show = import("Data.Show", "showIntImpl showNumberImpl showStringImpl")

local sizes = { 8, 100000 }
local secondsPerCase = 0.1

-- Successive calls get different inputs, so that no cache sees the same one twice in a row.
local variants = 8

local function numbers(size, seed)
  local xs = {}
  for i = 1, size do xs[i] = (i + seed) * 7919 % 10007 end
  return xs
end

local function textOf(phrase)
  return function(size, seed) return seed .. Units.slice(0)(size - 1)(phrase:rep(math.ceil(size / 8))) end
end

local ascii, mixed = textOf("lorem ipsum 42, "), textOf("déjà vu 😀 €42, ")

local function characters(size, seed) return Units.toCharArray(ascii(size, seed)) end

local function object(size, seed)
  local fields = {}
  for i = 1, size do fields["key" .. i * 7919 + seed] = i end
  return fields
end

local function regex(source, flags) return Regex.regexImpl(error)(identity)(source)(flags) end
local function subtract(x) return function(y) return x - y end end

local function each(f)
  return function(xs)
    for i = 1, #xs do f(xs[i]) end
  end
end

local charAt = Units._charAt(identity)(false)

local function scan(s)
  for offset = 0, Units.length(s) - 1 do charAt(offset)(s) end
end

local function dropAll(s)
  while Units.length(s) > 0 do s = Units.drop(#s > 1000 and 100 or 1)(s) end
end

local cases = {
  { "array range", numbers, function(xs) return Array.rangeImpl(1, #xs) end },
  { "array reverse", numbers, Array.reverse },
  { "array slice", numbers, function(xs) return Array.sliceImpl(1, #xs, xs) end },
  { "array append", numbers, function(xs) return Semigroup.concatArray(xs)({ 1 }) end },
  { "array concat", numbers, function(xs) return Array.concat({ xs, xs }) end },
  { "array updateAt", numbers, function(xs) return Array._updateAt(identity, false, 1, 1, xs) end },
  { "array filter", numbers, function(xs) return Array.filterImpl(identity, xs) end },
  { "array sort", numbers, function(xs) return Array.sortByImpl(subtract, identity, xs) end },
  { "array traverse", numbers, Traversable.traverseArrayImpl(identity)(identity)(identity)(identity) },
  { "show Int", numbers, each(Show.showIntImpl) },
  { "show Number, short", numbers, each(function(n) return Show.showNumberImpl(n / 4) end) },
  { "show Number, long", numbers, each(function(n) return Show.showNumberImpl(n / 7) end) },
  { "object keys", object, Object.keys },
  { "object copy", object, function(fields) return Object._copyST(fields)() end },
  { "object map", object, function(fields) return Object._fmapObject(fields, identity) end },
  { "string fromCharArray", characters, Units.fromCharArray },
  { "string joinWith", characters, Common.joinWith(", ") },
}

for _, case in ipairs({
  { "string length", Units.length },
  { "string charAt", scan },
  { "string drop", dropAll },
  { "string toCharArray", Units.toCharArray },
  { "string indexOf", Units._indexOf(identity)(false)("v") },
  { "string split", Common.split(" ") },
  { "string replaceAll", Common.replaceAll(" ")("_") },
  { "string toUpper", Common.toUpper },
  { "string trim", Common.trim },
  { "string localeCompare", function(s) return Common._localeCompare(-1)(0)(1)(s)(s .. "!") end },
  { "show String", Show.showStringImpl },
  { "regex words", Regex._match(identity)(false)(regex([[\p{L}+]], "gu")) },
  { "regex replace", Regex.replace(regex([[(\d+),]], "g"))("<$1>") },
  { "regex choice", Regex.test(regex([[^(?:\w|\W)*$]], "")) },
}) do
  cases[#cases + 1] = { case[1] .. ", ASCII", ascii, case[2] }
  cases[#cases + 1] = { case[1] .. ", mixed", mixed, case[2] }
end

local function nanosecondsPerElement(input, run, size)
  local inputs = {}
  for seed = 1, variants do inputs[seed] = input(size, seed) end
  collectgarbage()
  local batch, calls, start = math.ceil(2000 / size), 0, os.clock()
  repeat
    -- Keeping the result stops LuaJIT from leaving the work out.
    for i = calls + 1, calls + batch do inputs.result = run(inputs[i % variants + 1]) end
    calls = calls + batch
  until os.clock() - start > secondsPerCase
  return (os.clock() - start) * 1e9 / (calls * size)
end

print(("%-30s %10d %10d"):format("elements", sizes[1], sizes[2]))
for _, case in ipairs(cases) do
  local name, input, run = case[1], case[2], case[3]
  if name:find(arg[1] or "") then
    local small, large = nanosecondsPerElement(input, run, sizes[1]), nanosecondsPerElement(input, run, sizes[2])
    print(("%-30s %10.1f %10.1f"):format(name, small, large))
  end
end
