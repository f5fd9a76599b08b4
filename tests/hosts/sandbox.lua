-- Runs the file that it is given with only `string`, `table`, `math` and the basic functions that load no code.
local program, stdout, stderr, exit = assert(loadfile(arg[1])), io.stdout, io.stderr, os.exit
local NAMES = [[_G _VERSION assert error getmetatable ipairs math next pairs pcall print rawequal rawget rawlen rawset
  select setmetatable string table tonumber tostring type unpack xpcall]]
local kept = {}
for name in NAMES:gmatch("%S+") do kept[name] = true end
for name in pairs(_G) do
  if not kept[name] then _G[name] = nil end
end

-- Lua 5.1's own stops at a zero byte.
function _G.print(line) stdout:write(line, "\n") end

setmetatable(_G, { __index = function(_, name)
  stderr:write("absent global ", name, "\n")
  exit(99)
end })
program()
