-- Runs a compiled program, or its host, and writes the CPU microseconds that this took to a file.
-- `host` and `call` may be empty. `call` is a call of a module's export, such as `run(1000)`, whose result is printed.
-- luacheck: globals arg os
local time_file, program, host, call = arg[1], arg[2], arg[3], arg[4]
local arguments = host == "" and { [0] = program } or { [0] = host, program }
for i = 5, #arg do arguments[#arguments + 1] = arg[i] end
arg = arguments

-- A host may remove or replace any global, and set a locale.
local clock, exit, open, unpack = os.clock, os.exit, io.open, unpack or table.unpack
local floor = math.floor

local run = assert(loadfile(arguments[0]))
if call ~= "" then
  local exports = run(unpack(arguments))
  local apply = assert((loadstring or load)("return (...)." .. call, "=" .. call))
  run = function() print(apply(exports)) end
end

local start = clock()
local function finish()
  local microseconds = floor((clock() - start) * 1e6)
  local file = open(time_file, "w")
  file:write(microseconds)
  file:close()
end

function os.exit(...)
  finish()
  return exit(...)
end

run(unpack(arguments))
finish()
