-- What Lua's `io` and `os` cannot do: folders, links, permissions and `stat`. Every name is quoted, and starts with
-- `/` or `./`.

local ask = moonegg.import("shell").ask
local checked = moonegg.import("fs_error").checked
local fail = moonegg.import("fs_error").fail
local fromDigits = moonegg.import("decimal").fromDigits
local nodeError = moonegg.import("node_error").nodeError
local partsOf = moonegg.import("calendar").partsOf
local precedes = moonegg.import("key_order").precedes
local quote = moonegg.import("shell").quote
local random = moonegg.import("generator").random
local reasonFor = moonegg.import("fs_error").reasonFor
local repair = moonegg.import("utf8_check").repair
local run = moonegg.import("shell").run
local systemPath = moonegg.import("fs_error").systemPath
local throw = moonegg.import("errors").throw

local format, sub = string.format, string.sub

local unit = moonegg.unit

-- @opaque
local function word(path)
  return quote(systemPath(path))
end

-- The command's output. Its failure is reported as that of `call` on the paths.
-- @opaque
local function perform(command, call, path, target)
  local succeeded, output = run(command)
  return succeeded and output or fail(output or "ENOSYS", call, path, target)
end

-- @opaque
local function act(command, call, path, target)
  perform(command, call, path, target)
  return unit
end

-- A command that fails in the C library's words if the condition holds.
-- @opaque @total
local function failIf(condition, words)
  return format("if %s; then echo %s; exit 1; fi; ", condition, words)
end

-- @opaque
local function modeOf(mode)
  return type(mode) == "number" and mode or tonumber(mode, 8)
end

local statOptions

local fields = { "mode", "dev", "ino", "nlink", "uid", "gid", "rdev", "size", "blksize", "blocks" }
local times = { "atimeMs", "mtimeMs", "ctimeMs", "birthtimeMs" }

-- @opaque
local function statusOf(path, call)
  statOptions = statOptions or ask("stat -c %f /") and "-c '%f %d %i %h %u %g %r %s %o %b %.9X %.9Y %.9Z %.9W'"
    or "-f '%Xp %d %i %l %u %g %r %z %k %b %Fa %Fm %Fc %FB'"
  local command = format("stat %s %s %s", call == "lstat" and "" or "-L", statOptions, word(path))
  local nextWord, stats = string.gmatch(perform(command, call, path), "[^ \n]+"), {}
  for i, field in ipairs(fields) do stats[field] = (tonumber(nextWord(), i == 1 and 16 or 10) or 0) + 0.0 end
  for _, field in ipairs(times) do
    local sign, whole, fraction = string.match(nextWord(), "^(%-?)(%d*)%.?(%d*)")
    stats[field] = fromDigits("0" .. whole, fraction, 3) * (sign == "" and 1 or -1)
  end
  return stats
end

-- @opaque
local function stat(path)
  return statusOf(path, "stat")
end

-- @opaque
local function lstat(path)
  return statusOf(path, "lstat")
end

-- With a slash after it, anything but a folder fails to open.
-- @opaque
local function checkFolder(path, call)
  local folder, _, number = io.open(path == "" and path or systemPath(path) .. "/")
  if folder then folder:close() else fail(number, call, path) end
end

-- No name holds a slash, so that can end each.
-- @opaque @unicode
local function readdir(path)
  checkFolder(path, "scandir")
  local list = [[ && for f in * .[!.]* ..?*; do if [ -e "$f" ] || [ -L "$f" ]; then printf '%s/' "$f"; fi; done]]
  local names = {}
  for name in string.gmatch(perform("cd -P " .. word(path) .. list, "scandir", path), "[^/]+") do
    names[#names + 1] = repair(name)
  end
  table.sort(names, precedes)
  return names
end

-- @opaque @unicode
local function realFolder(path)
  checkFolder(path, "chdir")
  return sub(perform("cd -P " .. word(path) .. " && pwd -P", "chdir", path), 1, -2)
end

-- The mode is narrowed through the mask, so that the process's own mask still applies.
-- @opaque
local function mkdirCommand(path, mode, isRecursive)
  local mask = format("umask $(printf %%o $(($(umask) | %d)))", 511 - mode % 512)
  return format("%s && mkdir %s %s", mask, isRecursive and "-p" or "", word(path))
end

-- @opaque
local function mkdir(path, options)
  return act(mkdirCommand(path, modeOf(options.mode), options.recursive), "mkdir", path)
end

local LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

-- @opaque
local function mkdtemp(prefix)
  while true do
    local path = prefix .. string.gsub("XXXXXX", ".", function()
      local place = math.floor(random() * #LETTERS) + 1
      return sub(LETTERS, place, place)
    end)
    local succeeded, output = run(mkdirCommand(path, tonumber("700", 8), false))
    if succeeded then return path end
    if reasonFor(output)[1] ~= "EEXIST" then fail(output or "ENOSYS", "mkdtemp", prefix .. "XXXXXX") end
  end
end

-- @opaque
local function rmdir(path)
  return act("rmdir " .. word(path), "rmdir", path)
end

-- @opaque
local function unlinkByShell(path)
  return act("unlink " .. word(path), "unlink", path)
end

-- Without its last slashes, a link to a folder is the link itself.
-- @opaque
local function removeByShell(path, options)
  local name = word(string.match(path, "^.*[^/]") or path)
  if options.recursive then return act("rm -rf " .. name, "rm", path) end
  if run(format("test -d %s && ! test -L %s", name, name)) then
    local message = "Path is a directory: rm returned EISDIR (is a directory) " .. path
    throw(nodeError("SystemError", "ERR_FS_EISDIR", message))
  end
  return act("rm -f " .. name, "rm", path)
end

-- `ln` would put the link inside a folder that is in its place.
-- @opaque
local function makeLink(option, source, path, call, shown)
  local name = word(path)
  local refusal = failIf(format("[ -e %s ] || [ -L %s ]", name, name), "File exists")
  return act(format("%sln %s -- %s %s", refusal, option, source, name), call, shown, path)
end

-- @opaque
local function symlink(target, path)
  return makeLink("-s", quote(checked(target)), path, "symlink", target)
end

-- @opaque
local function link(existing, path)
  return makeLink("", word(existing), path, "link", existing)
end

-- @opaque @unicode
local function readlink(path)
  local name = word(path)
  local check = format("ls -d %s >/dev/null || exit; ", name) .. failIf("! [ -L " .. name .. " ]", "Invalid argument")
  return repair(sub(perform(check .. "readlink " .. name, "readlink", path), 1, -2))
end

-- @opaque @unicode
local function realpath(path)
  local name = word(path == "" and "." or path)
  return repair(sub(perform(format("ls -dL %s >/dev/null && realpath %s", name, name), "realpath", path), 1, -2))
end

-- @opaque
local function chmod(path, mode)
  return act(format("chmod %o %s", modeOf(mode), word(path)), "chmod", path)
end

-- -1 leaves the owner or the group as it is.
-- @opaque
local function chown(path, user, group)
  local owner = (user < 0 and "" or format("%d", user)) .. (group < 0 and "" or format(":%d", group))
  return act(format("chown '%s' %s", owner, word(path)), "chown", path)
end

-- The times are in seconds.
-- @opaque
local function utimes(path, accessed, modified)
  local name = word(path)
  local function touch(option, seconds)
    local t = partsOf(seconds * 1000.0)
    local stamp = format("%04d%02d%02d%02d%02d.%02d", t.year, t.month, t.day, t.hour, t.minute, t.second)
    return format(" && TZ=UTC0 touch -c %s -t %s %s", option, stamp, name)
  end
  return act(format("ls -dL %s >/dev/null", name) .. touch("-a", accessed) .. touch("-m", modified), "utime", path)
end

-- Makes an empty file with a mode, less the process's mask. It is private until then.
-- @opaque
local function createWithMode(path, mode)
  local name = word(path)
  run(format("m=$(printf %%o $((%d & ~$(umask)))) && umask 77 && set -C && : > %s && chmod $m %s", mode, name, name))
end

-- Whether `test` with this option holds, or nil where there is no shell.
-- @opaque
local function holds(option, path)
  return (run("test " .. option .. " " .. word(path)))
end

-- `cp` also copies the permissions. False where there is no shell.
-- @opaque
local function copyByShell(source, target)
  local from, to = word(source), word(target)
  local succeeded, output = run(format("[ %s -ef %s ] || { %scp %s %s; }", from, to,
    failIf("[ -d " .. from .. " ] || [ -d " .. to .. " ]", "Is a directory"), from, to))
  return succeeded ~= nil and (succeeded or fail(output, "copyfile", source, target))
end

-- False where there is no shell.
-- @opaque
local function truncateByShell(path, size)
  local succeeded, output = run(format("dd if=/dev/null of=%s bs=1 seek=%d", word(path), size))
  return succeeded ~= nil and (succeeded or fail(output, "ftruncate", path))
end

return {
  chmod = chmod,
  chown = chown,
  copyByShell = copyByShell,
  createWithMode = createWithMode,
  holds = holds,
  link = link,
  lstat = lstat,
  mkdir = mkdir,
  mkdtemp = mkdtemp,
  readdir = readdir,
  readlink = readlink,
  realFolder = realFolder,
  realpath = realpath,
  removeByShell = removeByShell,
  rmdir = rmdir,
  stat = stat,
  symlink = symlink,
  truncateByShell = truncateByShell,
  unlinkByShell = unlinkByShell,
  utimes = utimes,
}
