-- Times the operations that the cost model tells apart, in units of one addition on the running VM.
--
--     lua5.1 bench/costs.lua

local load = rawget(_G, "loadstring") or load
local ROUNDS, COPIES = 400000, 20

local operations = {
  { "addition", "x = i + y" },
  { "modulo", "x = i % 7" },
  { "field read", "x = record.a" },
  { "call", "x = identity(i)" },
  { "constructor", "x = { 'tag', i }" },
  { "record", "x = { a = i, b = i }" },
  { "closure", "x = function() return y end" },
  { "concatenation", "x = text .. 'b'" },
  { "show", "x = format('%d', i)" },
}

local function seconds(statement)
  local run = assert(load(([[
    local function identity(x) return x end
    local format = string.format
    return function(y, record, text)
      local x
      for i = 1, %d do %s end
      return x
    end]]):format(ROUNDS, (statement .. " "):rep(COPIES))))()
  local best = math.huge
  for _ = 1, 3 do
    local start = os.clock()
    run(1, { a = 1 }, "a")
    best = math.min(best, os.clock() - start)
  end
  return best
end

local unit = seconds(operations[1][2])
print(("one addition takes %.2f ns"):format(unit / ROUNDS / COPIES * 1e9))
for _, operation in ipairs(operations) do
  print(("%-14s %6.1f"):format(operation[1], seconds(operation[2]) / unit))
end
