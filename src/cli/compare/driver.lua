-- Runs a compiled program, and writes the CPU seconds that it took to a file.
-- `call` is empty for an application. For a module it is a call of an export, such as `run(1000)`, whose result
-- is printed.
local program, call, seconds_file = ...
arg = { [0] = program } -- luacheck: ignore 121

local run = assert(loadfile(program))
if call ~= "" then
  local exports = run()
  local apply = assert((loadstring or load)("return (...)." .. call, "=" .. call))
  run = function() print(apply(exports)) end
end

local start = os.clock()
run()
local seconds = os.clock() - start

local file = assert(io.open(seconds_file, "w"))
file:write(seconds)
file:close()
