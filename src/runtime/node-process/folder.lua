-- The working folder. Lua cannot change the process's own, so after `chdir` paths are resolved here.

local ask = moonegg.import("shell").ask
local global = moonegg.import("globals").global
local newError = moonegg.import("errors").newError
local throw = moonegg.import("errors").throw

local chosen, initial

-- @opaque @unicode
local function workingFolder()
  local os = global("os")
  initial = initial or chosen or ask("pwd -P") or os and os.getenv and os.getenv("PWD")
  return chosen or initial or throw(newError("Error", "the working folder cannot be found without a POSIX shell"))
end

-- @opaque
local function chooseFolder(absolute)
  chosen = absolute
end

-- A path for the system, which no command could take for an option.
-- @opaque
local function located(path)
  if path == "" or string.find(path, "^[/\\]") or string.find(path, "^[A-Za-z]:[/\\]") then return path end
  return (chosen or ".") .. "/" .. path
end

return { chooseFolder = chooseFolder, located = located, workingFolder = workingFolder }
