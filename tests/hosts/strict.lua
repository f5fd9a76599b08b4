-- Runs the file that it is given, and fails if that reads an absent global or makes a new one, even under `pcall`.
local program, stderr, exit = assert(loadfile(arg[1])), io.stderr, os.exit
local function refuse(_, name)
  stderr:write("undeclared global ", name, "\n")
  exit(99)
end
arg = { [0] = arg[1], [-1] = arg[-1] }
setmetatable(_G, { __index = refuse, __newindex = refuse })
program()
