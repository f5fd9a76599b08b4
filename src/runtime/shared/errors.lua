-- Errors. One made here is a table with a `name` and a `message`, and is raised as it is. Any table that Lua code
-- raises is an Error too, so the fields are read with care.

local global = moonegg.import("globals").global
local blocksYields = moonegg.import("protect").blocksYields
local protect = moonegg.import("protect").protect
local shallow = moonegg.import("protect").shallow
local withFields = moonegg.import("fields").withFields

-- Lua 5.1 counts each finished tail call as a level of the stack, so a search may have no end in sight.
local FARTHEST_HANDLER = 100000

-- About how many handlers are installed. A program's own coroutines may leave some counted that are not in the way.
local depth = 0

-- @opaque @total
local function nameOf(value)
  local name = type(value) == "table" and value.name
  return type(name) == "string" and name ~= "" and name or "Error"
end

-- @opaque @total
local function messageOf(value)
  return withFields(type(value) == "table" and value.message or value)
end

-- @opaque @total
local function describe(value)
  local message = messageOf(value)
  return message == "" and nameOf(value) or nameOf(value) .. ": " .. message
end

-- @opaque @total
local function joined(left, right)
  return tostring(left) .. tostring(right)
end

local metatable = { __tostring = describe, __concat = joined }

-- @opaque @total
local function newError(name, message)
  return setmetatable({ name = name, message = message }, metatable)
end

-- @opaque @total
local function isError(value)
  return getmetatable(value) == metatable
end

-- The Error for whatever was raised. One that stands for a string or the like holds it, to raise it again.
-- @opaque @total
local function asError(raised)
  if type(raised) == "table" then return raised end
  local wrapper = newError("Error", tostring(raised))
  wrapper.original = { raised }
  return wrapper
end

-- Whether Lua code may catch an error that is raised now. Without `debug` that is a guess, and it is no on Lua 5.1,
-- whose hosts cannot print a table.
-- @opaque
local function mayBeCaught()
  local coroutine, debug = global("coroutine"), global("debug")
  if coroutine then
    local running, isMain = coroutine.running()
    if running and not isMain then return true end
  end
  if not (debug and debug.getinfo) then return not blocksYields end
  for level = 2, FARTHEST_HANDLER do
    local frame = debug.getinfo(level, "fn")
    if not frame then break end
    if frame.func == pcall or frame.func == xpcall or frame.name == "pcall" or frame.name == "xpcall" then
      return true
    end
  end
  return false
end

-- The program that embeds Lua expects text.
-- @opaque
local function throw(value)
  if isError(value) then
    if value.original then error(value.original[1], 0) end
    if depth == 0 and not mayBeCaught() then error(describe(value), 0) end
  end
  error(value, 0)
end

-- Calls `f(a, b)`, and gives true and its result, or false and an Error. The C stack has room for the first hundred.
-- @opaque
local function attempt(f, a, b)
  local outer = depth
  depth = outer + 1
  local succeeded, result = (outer < 100 and shallow or protect)(f, a, b)
  depth = outer
  if succeeded then return true, result end
  return false, asError(result)
end

return {
  asError = asError,
  attempt = attempt,
  describe = describe,
  isError = isError,
  messageOf = messageOf,
  nameOf = nameOf,
  newError = newError,
  throw = throw,
}
