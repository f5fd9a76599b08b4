-- Times parsing and printing JSON beside dkjson without LPeg (Debian's lua-dkjson), in seconds of processor time.
--
-- Usage, from corpus/:
--   moonegg --entry Data.Argonaut.Parser --entry Data.Argonaut.Core --lua-output-file json.lua
--   lua ../bench/runtime/json.lua json.lua [MEGABYTES]

local dkjson = require("dkjson")

local modules = dofile(arg[1])

local function record(i)
  local shape = [[{"id":%d,"name":"Customer \"%d\"","price":%d.25,"tags":["a","b%d"],"address":{"zip":null}}]]
  return shape:format(i, i, i % 999, i % 7)
end

local shapes = {
  { "records", record },
  { "integers", function(i) return ("%d"):format(i) end },
  { "long fractions", function(i) return ("%.17g"):format(math.sin(i) * 1000) end },
  { "text", function(i) return '"' .. ("lorem é ipsum "):rep(20) .. i .. '"' end },
  { "escapes", function(i) return '"' .. ([[a\n\u00e9\t]]):rep(20) .. i .. '"' end },
}

local function document(element, bytes)
  local elements, size = {}, 0
  while size < bytes do
    elements[#elements + 1] = element(#elements)
    size = size + #elements[#elements] + 1
  end
  return "[" .. table.concat(elements, ",") .. "]"
end

local function roundTrip(read, write, text)
  collectgarbage()
  collectgarbage()
  local start = os.clock()
  write(read(text))
  return os.clock() - start
end

-- What the `Right` holds.
local function parse(text) return modules["Data.Argonaut.Parser"].jsonParser(text)[2] end

print(("%-16s %8s %8s %6s"):format("", "moonegg", "dkjson", "ratio"))
for _, shape in ipairs(shapes) do
  local text = document(shape[2], (tonumber(arg[2]) or 10) * 1e6)
  local ours = roundTrip(parse, modules["Data.Argonaut.Core"].stringify, text)
  local theirs = roundTrip(function(source) return (dkjson.decode(source)) end, dkjson.encode, text)
  print(("%-16s %8.2f %8.2f %6.2f"):format(shape[1], ours, theirs, ours / theirs))
end
