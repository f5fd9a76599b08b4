-- Commands of a POSIX shell, for what Lua's own library cannot do.

local global = moonegg.import("globals").global

-- @opaque @total
local function isWindows()
  local package = global("package")
  return type(package) == "table" and type(package.config) == "string" and string.sub(package.config, 1, 1) == "\\"
end

-- One word that means itself. The text must not hold a zero byte.
-- @opaque @total
local function quote(text)
  return "'" .. string.gsub(text, "'", "'\\''") .. "'"
end

-- Whether the command succeeded, and all that it wrote. Nothing, where there is no such shell.
-- @opaque @unicode
local function run(command)
  local io = global("io")
  if not io or not io.popen or isWindows() then return nil end
  -- Lua 5.1 does not give the status of a pipe.
  local started, pipe = pcall(io.popen, "export LC_ALL=C; (" .. command .. ") 2>&1; printf ' %d' $?")
  if not started or not pipe then return nil end
  local output = pipe:read("*a") or ""
  pipe:close()
  local stop = string.find(output, " %d+$", -4)
  if not stop then return nil end
  return string.sub(output, stop) == " 0", string.sub(output, 1, stop - 1)
end

-- What a command wrote, without the last line's ending, if it succeeded.
-- @opaque @unicode
local function ask(command)
  local succeeded, output = run(command)
  return succeeded and string.gsub(output, "\n$", "") or nil
end

return { ask = ask, isWindows = isWindows, quote = quote, run = run }
