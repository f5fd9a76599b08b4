-- The order of an Object's keys, against a list kept by hand, and when Lua writes to the table.

local modules = dofile(arg[1])
local Object, ST, tagOf = modules["Foreign.Object"], modules["Foreign.Object.ST"], modules.Foreign.tagOf

local function poke(object, key) return ST.poke(key)(true)(object)() end
local function delete(object, key) return ST.delete(key)(object)() end
local function copy(object) return Object._copyST(object)() end

local function expectKeys(object, expected)
  local actual = table.concat(Object.keys(object), " ")
  if actual ~= expected then error("expected " .. expected .. ", got " .. actual, 2) end
end

local object = poke(poke(poke(ST.new(), "z"), "a"), "m")
local count = 0
for _ in pairs(object) do count = count + 1 end
assert(count == 3 and getmetatable(object) == nil)
object.a, object.y, object.b = nil, true, true
expectKeys(object, "z m b y")

local fromLua = { b = 1, ["10"] = 2, a = 3, ["9"] = 4 }
expectKeys(fromLua, "10 9 a b")
expectKeys(Object._fmapObject(fromLua, tostring), "10 9 a b")
expectKeys(poke(copy({ y = 1, x = 2 }), "a"), "x y a")
assert(tagOf(delete(copy({ a = 1 }), "a")) == "Object" and tagOf(Object.empty) == "Object" and tagOf({}) == "Array")

-- Objects that are copied from one another, and then changed.
local state = 1
local function below(limit)
  state = state * 16807 % 2147483647
  return state % limit
end

local function without(list, key)
  local rest = {}
  for _, other in ipairs(list) do rest[#rest + 1] = other ~= key and other or nil end
  return rest
end

local function inJavaScriptOrder(list)
  local indices, others = {}, {}
  for _, key in ipairs(list) do table.insert(tonumber(key) and indices or others, key) end
  table.sort(indices, function(a, b) return tonumber(a) < tonumber(b) end)
  for _, key in ipairs(others) do indices[#indices + 1] = key end
  return table.concat(indices, " ")
end

for _, numerals in ipairs({ 0, 4 }) do
  local objects, lists = { ST.new(), ST.new(), ST.new() }, { {}, {}, {} }
  for _ = 1, 20000 do
    local i, action, number = below(3) + 1, below(20), below(30)
    local key = (number < numerals and "%d" or "k%d"):format(number * 4)
    if action == 0 then
      local j = below(3) + 1
      objects[i], lists[i] = copy(objects[j]), without(lists[j])
    elseif action == 1 then
      expectKeys(objects[i], inJavaScriptOrder(lists[i]))
    elseif action < 10 then
      delete(objects[i], key)
      lists[i] = without(lists[i], key)
    else
      if not objects[i][key] then table.insert(lists[i], key) end
      poke(objects[i], key)
    end
  end
end

-- Neither deleted keys nor dead Objects are remembered.
local function kilobytes()
  collectgarbage()
  collectgarbage()
  return collectgarbage("count")
end

local before = kilobytes()
for i = 1, 100000 do
  delete(poke(object, "key" .. i), "key" .. i)
  poke(ST.new(), "key" .. i)
  if i % 1000 == 0 then collectgarbage() end
end
assert(kilobytes() - before < 1000)
expectKeys(object, "z m b y")
