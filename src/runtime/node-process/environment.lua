-- The environment variables, as an Object. Lua cannot set one, so a change shows only here.

local add = moonegg.import("key_order").add
local global = moonegg.import("globals").global
local newObject = moonegg.import("key_order").newObject
local repair = moonegg.import("utf8_check").repair
local run = moonegg.import("shell").run

local variables

-- Words that may be the names of variables.
-- @opaque
local function candidates()
  local io = global("io")
  local file = io and io.open and io.open("/proc/self/environ", "rb")
  local listing = file and file:read("*a")
  if file then file:close() end
  if listing then return string.gmatch("\0" .. listing, "[^\1-\255]([\1-<>-\255]+)=") end
  return string.gmatch("\n" .. (select(2, run("env")) or ""), "\n([^=\n]+)=")
end

-- @opaque @unicode
local function inherited(name)
  local os = global("os")
  local value = os and os.getenv and os.getenv(name)
  return value and repair(value) or nil
end

-- A variable that the listing missed is still found by name, unless it was unset.
-- @opaque @unicode
local function environment()
  if variables then return variables end
  variables = newObject()
  for name in candidates() do
    local value = not variables[name] and inherited(name)
    if value then
      add(variables, name)
      variables[name] = value
    end
  end
  local unset = {}
  return setmetatable(variables, {
    unset = unset,
    __index = function(_, name) return not unset[name] and inherited(name) or nil end,
  })
end

-- With nil, unsets it.
-- @opaque
local function setVariable(name, value)
  local object = environment()
  if value and not rawget(object, name) then add(object, name) end
  object[name], getmetatable(object).unset[name] = value, not value
end

return { environment = environment, setVariable = setVariable }
