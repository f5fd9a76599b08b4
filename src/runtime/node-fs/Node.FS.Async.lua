-- The work is done at once, and its callback comes in the event loop's next round.

local access = moonegg.import("fs_files").access
local appendFile = moonegg.import("fs_files").appendFile
local attempt = moonegg.import("errors").attempt
local chmod = moonegg.import("fs_shell").chmod
local chown = moonegg.import("fs_shell").chown
local close = moonegg.import("fs_files").close
local copyFile = moonegg.import("fs_files").copyFile
local link = moonegg.import("fs_shell").link
local lstat = moonegg.import("fs_shell").lstat
local mkdir = moonegg.import("fs_shell").mkdir
local mkdtemp = moonegg.import("fs_shell").mkdtemp
local open = moonegg.import("fs_files").open
local read = moonegg.import("fs_files").read
local readFile = moonegg.import("fs_files").readFile
local readdir = moonegg.import("fs_shell").readdir
local readlink = moonegg.import("fs_shell").readlink
local realpath = moonegg.import("fs_shell").realpath
local rename = moonegg.import("fs_files").rename
local rm = moonegg.import("fs_files").rm
local rmdir = moonegg.import("fs_shell").rmdir
local setImmediate = moonegg.import("event_loop").setImmediate
local stat = moonegg.import("fs_shell").stat
local symlink = moonegg.import("fs_shell").symlink
local truncate = moonegg.import("fs_files").truncate
local unlink = moonegg.import("fs_files").unlink
local utimes = moonegg.import("fs_shell").utimes
local write = moonegg.import("fs_files").write
local writeFile = moonegg.import("fs_files").writeFile

local unpack = table.unpack or unpack

local null, unit = moonegg.null, moonegg.unit

-- The operation, with a callback after its arguments.
-- @opaque @total
local function withCallback(operation)
  return function(...)
    local arguments, count = { ... }, select("#", ...)
    local succeeded, result = attempt(function() return operation(unpack(arguments, 1, count - 1)) end)
    setImmediate(function()
      if succeeded then arguments[count](null, result) else arguments[count](result, unit) end
    end)
    return unit
  end
end

return {
  accessImpl = withCallback(access),
  appendFileImpl = withCallback(appendFile),
  chmodImpl = withCallback(chmod),
  chownImpl = withCallback(chown),
  closeImpl = withCallback(close),
  copyFileImpl = withCallback(copyFile),
  linkImpl = withCallback(link),
  lstatImpl = withCallback(lstat),
  mkdirImpl = withCallback(mkdir),
  mkdtempImpl = withCallback(mkdtemp),
  openImpl = withCallback(open),
  readImpl = withCallback(read),
  readFileImpl = withCallback(readFile),
  readdirImpl = withCallback(readdir),
  readlinkImpl = withCallback(readlink),
  realpathImpl = withCallback(realpath),
  renameImpl = withCallback(rename),
  rmImpl = withCallback(rm),
  rmdirImpl = withCallback(rmdir),
  statImpl = withCallback(stat),
  symlinkImpl = withCallback(symlink),
  truncateImpl = withCallback(truncate),
  unlinkImpl = withCallback(unlink),
  utimesImpl = withCallback(utimes),
  writeImpl = withCallback(write),
  writeFileImpl = withCallback(writeFile),
}
