-- Files and descriptors, through Lua's `io` and `os`. Where a shell does a job better, it is asked first.

local bytesOf = moonegg.import("bytes").bytesOf
local checkRange = moonegg.import("bytes").checkRange
local copyByShell = moonegg.import("fs_shell").copyByShell
local createWithMode = moonegg.import("fs_shell").createWithMode
local decode = moonegg.import("encodings").decode
local encode = moonegg.import("encodings").encode
local fail = moonegg.import("fs_error").fail
local fromBytes = moonegg.import("bytes").fromBytes
local holds = moonegg.import("fs_shell").holds
local overwrite = moonegg.import("bytes").overwrite
local removeByShell = moonegg.import("fs_shell").removeByShell
local systemPath = moonegg.import("fs_error").systemPath
local truncateByShell = moonegg.import("fs_shell").truncateByShell
local unlinkByShell = moonegg.import("fs_shell").unlinkByShell

local unit = moonegg.unit

local ENOENT, EACCES = 2, 13

-- @opaque
local function open(path, mode, call, target)
  local file, _, number = io.open(systemPath(path), mode)
  return file or fail(number, call or "open", path, target)
end

-- The error number of opening a path, or nil if it opens.
-- @opaque
local function obstacle(path, mode)
  local file, _, number = io.open(systemPath(path), mode)
  if file then file:close() end
  return not file and (number or ENOENT) or nil
end

-- @opaque
local function exists(path)
  if string.find(path, "\0", 1, true) then return false end
  local number = obstacle(path, "rb")
  return not number or number == EACCES and holds("-e", path) ~= false
end

-- Or a link to one, or a path that cannot be looked into.
-- @opaque
local function mayBeFolder(path)
  local number = path ~= "" and obstacle(path .. "/", "rb")
  return number == nil or number == EACCES
end

-- The bits of `mode` ask to execute, to write and to read.
-- @opaque
local function access(path, mode)
  if not exists(path) then fail(obstacle(path, "rb"), "access", path) end
  local mayRead = mode < 4 or not obstacle(path, "rb")
  local mayWrite = mode % 4 < 2 or not obstacle(path, "r+b") or holds("-w", path)
  if not (mayRead and mayWrite and (mode % 2 == 0 or holds("-x", path))) then fail(EACCES, "access", path) end
  return unit
end

-- @opaque
local function readBytes(path)
  local file = open(path, "rb")
  local bytes, _, number = file:read("*a")
  file:close()
  return bytes or fail(number, "read")
end

-- A full disk may show only when the file is closed.
-- @opaque
local function writeBytes(path, mode, bytes)
  local file = open(path, mode)
  local written, _, writeNumber = file:write(bytes)
  local closed, _, closeNumber = file:close()
  if not (written and closed) then fail(writeNumber or closeNumber, "write") end
  return unit
end

-- @opaque @surrogates
local function readFile(path, options)
  local bytes = readBytes(path)
  return options.encoding and decode(options.encoding, bytes) or fromBytes(bytes)
end

-- @opaque
local function writeFile(path, contents, options)
  return writeBytes(path, "wb", options.encoding and encode(options.encoding, contents) or bytesOf(contents))
end

-- @opaque
local function appendFile(path, contents, options)
  return writeBytes(path, "ab", options.encoding and encode(options.encoding, contents) or bytesOf(contents))
end

-- @opaque
local function copyFile(source, target, mode)
  open(source, "rb", "copyfile", target):close()
  if mode % 2 == 1 and exists(target) then fail("EEXIST", "copyfile", source, target) end
  if not copyByShell(source, target) then writeBytes(target, "wb", readBytes(source)) end
  return unit
end

-- @opaque
local function truncate(path, size)
  size = math.max(size, 0)
  open(path, "r+b"):close()
  if truncateByShell(path, size) then return unit end
  local bytes = readBytes(path)
  return writeBytes(path, "wb", string.sub(bytes, 1, size) .. string.rep("\0", size - #bytes))
end

-- @opaque
local function rename(path, target)
  local renamed, _, number = os.rename(systemPath(path), systemPath(target))
  if not renamed then fail(number, "rename", path, target) end
  return unit
end

-- `os.remove` would remove an empty folder too.
-- @opaque
local function unlink(path)
  if mayBeFolder(path) then return unlinkByShell(path) end
  local removed, _, number = os.remove(systemPath(path))
  if not removed then fail(number, "unlink", path) end
  return unit
end

-- @opaque
local function rm(path, options)
  if mayBeFolder(path) then return removeByShell(path, options) end
  local removed, _, number = os.remove(systemPath(path))
  if not removed and not (options.force and number == ENOENT) then
    fail(number, number == ENOENT and "lstat" or "unlink", path)
  end
  return unit
end

-- The open files, by descriptor.
local files = {}

-- `flags` are node's, such as "r" or "wx+". `mode` may be null.
-- @opaque
local function openDescriptor(path, flags, mode)
  local kind = string.sub(flags, 1, 1)
  local isNew = kind ~= "r" and not exists(path)
  if string.find(flags, "x") and not isNew then fail("EEXIST", "open", path) end
  if isNew and type(mode) == "number" then createWithMode(path, mode) end
  local file, descriptor = open(path, kind .. (string.find(flags, "+", 1, true) and "+b" or "b")), 3
  file:setvbuf("no")
  while files[descriptor] do descriptor = descriptor + 1 end
  files[descriptor] = file
  return descriptor
end

-- @opaque
local function fileOf(descriptor, call)
  return files[descriptor] or ({ [0] = io.stdin, io.stdout, io.stderr })[descriptor] or fail("EBADF", call)
end

-- Does `transfer(file)` at a position, which leaves the file's own as it was, or else at that.
-- @opaque
local function atPosition(descriptor, position, call, transfer)
  local file = fileOf(descriptor, call)
  -- C also wants a seek between a read and a write.
  local current = file:seek("cur")
  local isPlaced = type(position) == "number" and position >= 0
  if isPlaced and not file:seek("set", position) then fail("ESPIPE", call) end
  local result, _, number = transfer(file)
  if isPlaced then file:seek("set", current) end
  return not result and number and fail(number, call) or result
end

-- @opaque @range 0 2147483647
local function read(descriptor, buffer, offset, length, position)
  checkRange("offset", offset, 0, buffer.size)
  checkRange("length", length, 0, buffer.size - offset)
  local bytes = atPosition(descriptor, position, "read", function(file) return file:read(length) end)
  return overwrite(buffer, offset, bytes or "")
end

-- @opaque @range 0 2147483647
local function write(descriptor, buffer, offset, length, position)
  checkRange("offset", offset, 0, buffer.size)
  checkRange("length", length, 0, buffer.size - offset)
  local bytes = bytesOf(buffer, offset, offset + length)
  atPosition(descriptor, position, "write", function(file) return file:write(bytes) end)
  return length
end

-- @opaque
local function flush(descriptor)
  fileOf(descriptor, "fsync"):flush()
  return unit
end

-- @opaque
local function close(descriptor)
  local file = fileOf(descriptor, "close")
  files[descriptor] = nil
  file:close()
  return unit
end

return {
  access = access,
  appendFile = appendFile,
  close = close,
  copyFile = copyFile,
  exists = exists,
  flush = flush,
  open = openDescriptor,
  read = read,
  readFile = readFile,
  rename = rename,
  rm = rm,
  truncate = truncate,
  unlink = unlink,
  write = write,
  writeFile = writeFile,
}
