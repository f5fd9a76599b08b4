-- Names that a shell or a command would take for something else. It runs in an empty folder.
-- luacheck: globals io

local modules = dofile(arg[1])
local FS, Process = modules["Node.FS.Sync"], modules["Node.Process"]

local text, folder = { encoding = "UTF8" }, { recursive = true, mode = "0755" }

local function codeOf(operation, ...)
  local succeeded, failure = pcall(operation, ...)
  return not succeeded and (failure.code or failure)
end

local function listing(path) return table.concat(FS.readdirSyncImpl(path), "|") end

FS.writeFileSyncImpl("bystander", "", text)
for _, name in ipairs({
  "it's", '"a b"', "$(touch made)", "`touch made`", "; touch made", "'; touch made; '", "-rf", "-", "*", "~", "a\nb\n",
  "back\\slash\\", "%s %d", "é😀", " ", "..x", "x: File exists", "a=b",
}) do
  local file, link = name .. "/" .. name, name .. "/" .. name .. "2"
  assert(codeOf(FS.statSyncImpl, name) == "ENOENT", name)
  FS.mkdirSyncImpl(name, folder)
  FS.writeFileSyncImpl(file, "contents", text)
  FS.symlinkSyncImpl(name, link)
  assert(listing(name) == name .. "|" .. name .. "2", name)
  assert(FS.readlinkSyncImpl(link) == name and FS.realpathSyncImpl(link) == Process.cwd() .. "/" .. file, name)
  FS.truncateSyncImpl(file, 3)
  FS.chmodSyncImpl(file, "0640")
  FS.utimesSyncImpl(file, 1, 1000000000)
  local stats = FS.statSyncImpl(link)
  assert(stats.size == 3 and stats.mode == tonumber("100640", 8) and stats.mtimeMs == 1e12, name)
  FS.unlinkSyncImpl(link)
  FS.copyFileImpl(file, link, 1)
  assert(FS.readFileSyncImpl(link, text) == "con" and codeOf(FS.rmdirSyncImpl, name) == "ENOTEMPTY", name)
  FS.rmdirSyncImpl(FS.mkdtempImpl(name))
  FS.rmSyncImpl(name, { recursive = true })
  assert(listing(".") == "bystander", name)
end

assert(codeOf(FS.unlinkSyncImpl, "bystander\0x") == "ERR_INVALID_ARG_VALUE" and not FS.existsSyncImpl("bystander\0"))
assert(codeOf(FS.rmSyncImpl, "", { recursive = true }) == "ENOENT" and FS.existsSyncImpl("bystander"))

-- Removing a link leaves what it points to, and a link is never put inside a folder that has its name.
FS.mkdirSyncImpl("kept/inner", folder)
FS.symlinkSyncImpl("kept", "link")
FS.rmSyncImpl("link/", { recursive = true })
assert(codeOf(FS.symlinkSyncImpl, "bystander", "kept") == "EEXIST")
assert(codeOf(FS.linkSyncImpl, "bystander", "kept") == "EEXIST")
assert(codeOf(FS.rmSyncImpl, "kept/inner", {}) == "ERR_FS_EISDIR" and codeOf(FS.unlinkSyncImpl, "kept/inner"))
assert(listing(".") == "bystander|kept" and listing("kept") == "inner")

Process.chdirImpl("kept")
FS.closeSyncImpl(FS.openSyncImpl("private", "wx", tonumber("600", 8)))
assert(FS.lstatSyncImpl("../kept/private").mode == tonumber("100600", 8) and Process.cwd():find("/kept$"))

-- Without a shell, files still work and folders say why they do not.
io.popen = nil
FS.writeFileSyncImpl("a", "abc", text)
FS.copyFileImpl("a", "b", 1)
FS.truncateSyncImpl("b", 2)
assert(FS.readFileSyncImpl("b", text) == "ab" and codeOf(FS.readdirSyncImpl, ".") == "ENOSYS")
