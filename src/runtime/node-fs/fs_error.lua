-- Failures of the file system, as node reports them: "ENOENT: no such file or directory, open 'a.txt'".

local located = moonegg.import("folder").located
local nodeError = moonegg.import("node_error").nodeError
local throw = moonegg.import("errors").throw

-- The code, the C library's words, node's words, and the numbers on Linux and on the BSDs.
local reasons = {
  { "EPERM", "Operation not permitted", "operation not permitted", 1 },
  { "ENOENT", "No such file or directory", "no such file or directory", 2 },
  { "EBADF", "Bad file descriptor", "bad file descriptor", 9 },
  { "EACCES", "Permission denied", "permission denied", 13 },
  { "EBUSY", "Device or resource busy", "resource busy or locked", 16 },
  { "EEXIST", "File exists", "file already exists", 17 },
  { "EXDEV", "Invalid cross-device link", "cross-device link not permitted", 18 },
  { "ENOTDIR", "Not a directory", "not a directory", 20 },
  { "EISDIR", "Is a directory", "illegal operation on a directory", 21 },
  { "EINVAL", "Invalid argument", "invalid argument", 22 },
  { "EMFILE", "Too many open files", "too many open files", 24 },
  { "ENOSPC", "No space left on device", "no space left on device", 28 },
  { "ESPIPE", "Illegal seek", "invalid seek", 29 },
  { "EROFS", "Read-only file system", "read-only file system", 30 },
  { "ENAMETOOLONG", "File name too long", "name too long", 36, 63 },
  { "ENOTEMPTY", "Directory not empty", "directory not empty", 39, 66 },
  { "ELOOP", "Too many levels of symbolic links", "too many symbolic links encountered", 40, 62 },
  { "ENOSYS", "needs a POSIX shell", "this needs a POSIX shell" },
  { "EIO", "Input/output error", "i/o error", 5 },
}

-- `cause` is a code, an error number, or a command's complaint, whose last words are the C library's.
-- @opaque @total
local function reasonFor(cause)
  for _, reason in ipairs(reasons) do
    if cause == reason[1] or cause and (cause == reason[4] or cause == reason[5]) then return reason end
    if type(cause) == "string" and string.sub(cause, -#reason[2] - 1) == reason[2] .. "\n" then return reason end
  end
  return reasons[#reasons]
end

-- @opaque
local function fail(cause, call, path, target)
  local reason = reasonFor(cause)
  local subject = (path and " '" .. path .. "'" or "") .. (target and " -> '" .. target .. "'" or "")
  local failure = nodeError("Error", reason[1], reason[1] .. ": " .. reason[3] .. ", " .. call .. subject)
  failure.errno, failure.syscall, failure.path, failure.dest = -(reason[4] or 38), call, path, target
  throw(failure)
end

-- C would end the name at a zero byte, and so mean another file.
-- @opaque
local function checked(name)
  if string.find(name, "\0", 1, true) then
    throw(nodeError("TypeError", "ERR_INVALID_ARG_VALUE", "The argument 'path' must be a string without null bytes"))
  end
  return (string.gsub(name, "\237[\160-\191][\128-\191]", "\239\191\189"))
end

-- @opaque
local function systemPath(path)
  return located(checked(path))
end

return { checked = checked, fail = fail, reasonFor = reasonFor, systemPath = systemPath }
