local keysOf = moonegg.import("key_order").keysOf
local newDate = moonegg.import("date").newDate
local toString = moonegg.import("decimal").toString

-- The kind of file is in the highest bits of its mode.
local function isOfKind(kind) return function(stats) return math.floor(stats.mode / 4096) == kind end end

local function field(name) return function(stats) return stats[name] end end

local function dateIn(name) return function(stats) return newDate(stats[name] + 0.5) end end

-- @opaque @total
local function show(stats)
  local lines = {}
  for i, name in ipairs(keysOf(stats)) do lines[i] = "  " .. name .. ": " .. toString(stats[name]) end
  return "Stats {\n" .. table.concat(lines, ",\n") .. "\n}"
end

return {
  showStatsObj = show,
  isFIFOImpl = isOfKind(1),
  isCharacterDeviceImpl = isOfKind(2),
  isDirectoryImpl = isOfKind(4),
  isBlockDeviceImpl = isOfKind(6),
  isFileImpl = isOfKind(8),
  isSymbolicLinkImpl = isOfKind(10),
  isSocketImpl = isOfKind(12),
  devImpl = field("dev"),
  inodeImpl = field("ino"),
  modeImpl = field("mode"),
  nlinkImpl = field("nlink"),
  uidImpl = field("uid"),
  gidImpl = field("gid"),
  rdevImpl = field("rdev"),
  sizeImpl = field("size"),
  blkSizeImpl = field("blksize"),
  blocksImpl = field("blocks"),
  accessedTimeMsImpl = field("atimeMs"),
  modifiedTimeMsImpl = field("mtimeMs"),
  statusChangedTimeMsImpl = field("ctimeMs"),
  birthtimeMsImpl = field("birthtimeMs"),
  accessedTimeImpl = dateIn("atimeMs"),
  modifiedTimeImpl = dateIn("mtimeMs"),
  statusChangedTimeImpl = dateIn("ctimeMs"),
  birthTimeImpl = dateIn("birthtimeMs"),
}
