-- Text for whatever Lua code raised. `--run` includes this file as it is, so it imports nothing.

local DEEPEST = 4

-- @opaque @total
local function hasText(value)
  local metatable = getmetatable(value)
  return type(value) ~= "table" or type(metatable) == "table" and rawget(metatable, "__tostring") ~= nil
end

-- Each table is written once, so neither a cycle nor sharing makes the text grow.
-- @opaque @total
local function literal(value, seen, depth)
  if type(value) == "string" then return string.format("%q", value) end
  if hasText(value) then return tostring(value) end
  if seen[value] or depth == DEEPEST then return "{...}" end
  seen[value] = true
  local parts, keys, labels = {}, {}, {}
  while rawget(value, #parts + 1) ~= nil do parts[#parts + 1] = literal(value[#parts + 1], seen, depth + 1) end
  for key in next, value do
    if type(key) ~= "number" or not parts[key] then
      local isName = type(key) == "string" and string.find(key, "^[A-Za-z_][A-Za-z0-9_]*$")
      keys[#keys + 1], labels[key] = key, isName and key or "[" .. literal(key, seen, depth + 1) .. "]"
    end
  end
  table.sort(keys, function(a, b) return labels[a] < labels[b] end)
  for _, key in ipairs(keys) do parts[#parts + 1] = labels[key] .. " = " .. literal(value[key], seen, depth + 1) end
  return parts[1] and "{ " .. table.concat(parts, ", ") .. " }" or "{}"
end

-- As `tostring`, but a table shows its fields rather than its address.
-- @opaque @total
local function withFields(value)
  return hasText(value) and tostring(value) or literal(value, {}, 0)
end

return { withFields = withFields }
