-- POSIX rules, on every platform.

local workingFolder = moonegg.import("folder").workingFolder

local byte, concat, gmatch, sub = string.byte, table.concat, string.gmatch, string.sub

local SLASH, DOT = 47, 46

-- @opaque @total
local function isAbsolute(path)
  return byte(path) == SLASH
end

-- Without `.`, and with `..` only at the start of a relative path.
-- @opaque @total
local function segmentsOf(path)
  local segments = {}
  for segment in gmatch(path, "[^/]+") do
    if segment == ".." and #segments > 0 and segments[#segments] ~= ".." then
      segments[#segments] = nil
    elseif segment ~= "." and not (segment == ".." and isAbsolute(path)) then
      segments[#segments + 1] = segment
    end
  end
  return segments
end

-- @opaque @total
local function normalize(path)
  local root, body = isAbsolute(path) and "/" or "", concat(segmentsOf(path), "/")
  if body == "" and root == "/" then return root end
  return root .. (body == "" and "." or body) .. (byte(path, -1) == SLASH and "/" or "")
end

-- @opaque @total
local function join(paths)
  local parts = {}
  for i = 1, #paths do
    if paths[i] ~= "" then parts[#parts + 1] = paths[i] end
  end
  return normalize(concat(parts, "/"))
end

-- @opaque
local function resolveSegments(paths, last)
  local path = last
  for i = #paths, 0, -1 do
    if isAbsolute(path) then break end
    local before = paths[i] or workingFolder()
    if before ~= "" then path = before .. "/" .. path end
  end
  return segmentsOf(path)
end

-- @opaque
local function resolve(paths, last)
  return "/" .. concat(resolveSegments(paths, last), "/")
end

-- @opaque
local function relative(from, to)
  local source, target, common, steps = resolveSegments({}, from), resolveSegments({}, to), 0, {}
  while source[common + 1] and source[common + 1] == target[common + 1] do common = common + 1 end
  for i = 1, #source - common do steps[i] = ".." end
  for i = common + 1, #target do steps[#steps + 1] = target[i] end
  return concat(steps, "/")
end

-- The position of the last `wanted` byte up to `position`, or 0.
-- @opaque @total
local function lastOf(text, wanted, position)
  while position > 0 and byte(text, position) ~= wanted do position = position - 1 end
  return position
end

-- @opaque @total
local function parse(path)
  local last = #path
  while last > 0 and byte(path, last) == SLASH do last = last - 1 end
  local slash, root = lastOf(path, SLASH, last), isAbsolute(path) and "/" or ""
  local base = sub(path, slash + 1, last)
  local dot = lastOf(base, DOT, #base)
  if dot <= 1 or base == ".." then dot = #base + 1 end
  local dir = slash > 1 and sub(path, 1, slash - 1) or root
  return { root = root, dir = dir, base = base, name = sub(base, 1, dot - 1), ext = sub(base, dot) }
end

-- The package normalizes what node gives.
-- @opaque @total
local function dirname(path)
  return normalize(parse(path).dir)
end

-- @opaque @total
local function withoutSuffix(path, suffix)
  if path == suffix then return "" end
  local base = parse(path).base
  return suffix ~= "" and #suffix < #base and sub(base, -#suffix) == suffix and sub(base, 1, -#suffix - 1) or base
end

return {
  sep = "/",
  delimiter = ":",
  normalize = normalize,
  concat = join,
  dirname = dirname,
  parse = parse,
  isAbsolute = isAbsolute,
  basename = function(path) return parse(path).base end,
  extname = function(path) return parse(path).ext end,
  basenameWithoutExt = function(path) return function(suffix) return withoutSuffix(path, suffix) end end,
  relative = function(from) return function(to) return relative(from, to) end end,
  resolve = function(paths) return function(last) return function() return resolve(paths, last) end end end,
}
