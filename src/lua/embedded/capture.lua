-- Runs a program with its stdout in a temporary file, and returns that text and why it failed, if it did.
-- luacheck: globals io os
local program, name = ...
local file = assert(io.tmpfile())
local exit = {}

_G.arg = { [0] = name }
io.stdout = file
io.output(file)

function _G.print(...)
  for i = 1, select("#", ...) do
    file:write(i > 1 and "\t" or "", tostring((select(i, ...))))
  end
  file:write("\n")
end

local driver = debug.getinfo(1, "f").func

-- The program may catch the error, so the hook raises it again until it arrives here.
function os.exit(status)
  exit.status = status or 0
  debug.sethook(function()
    if debug.getinfo(2, "f").func ~= driver then error(exit) end
  end, "", 1)
  error(exit)
end

local ok, failure = pcall(program)
debug.sethook()
file:seek("set")
local text = file:read("*a")
file:close()
if ok or failure == exit and exit.status == 0 then return text end
return text, failure == exit and "exit status " .. tostring(exit.status) or tostring(failure)
