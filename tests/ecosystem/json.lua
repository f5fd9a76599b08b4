-- JSON that is deep, long or malformed. Work that grew faster than the text would not end in time.

local modules = dofile(arg[1])
local Core = modules["Data.Argonaut.Core"]

local function parse(text)
  local function fail(message) return { message = message } end
  return modules["Data.Argonaut.Parser"]._jsonParser(fail, function(value) return { value = value } end, text)
end

for _, shape in ipairs({ { "[", "]" }, { '{"k":', "}" } }) do
  local function nested(innermost) return shape[1]:rep(100000) .. innermost .. shape[2]:rep(100000) end
  local one = parse(nested("1")).value
  assert(Core.stringify(one) == nested("1"))
  assert(Core._compare("=", ">", "<", one, parse(nested("2")).value) == "<")
  assert(parse(shape[1]:rep(100000)).message == "Unexpected end of JSON input")
end

local long = 1000000
for _, text in ipairs({
  '"' .. ("a"):rep(long), '"' .. ("\\n"):rep(long / 4), (" "):rep(long), ("1"):rep(long) .. "x",
  "0." .. ("1"):rep(long) .. "e", "[" .. ('"a",'):rep(long / 8), "{" .. ('"a":1,'):rep(long / 8), ("é"):rep(long),
}) do
  assert(parse(text).message, text:sub(1, 10))
end
assert(parse("1e" .. ("9"):rep(1000)).value == math.huge and parse("1e-" .. ("9"):rep(1000)).value == 0)
assert(parse('["é😀" 1]').message == "Expected ',' or ']' after array element in JSON at position 7")

assert(Core.stringify({ b = { 1, 2.5 }, a = {}, c = { d = false } }) == '{"a":[],"b":[1,2.5],"c":{"d":false}}')
local ring = {}
ring.next = { ring }
assert(tostring(select(2, pcall(Core.stringify, ring))):find("circular"))
