local protect = moonegg.import("protect").protect

-- An Error is a table with a `name` and a `message`. Lua 5.1 cannot print an uncaught table, so what is raised
-- is its description, and the Error itself waits here for a handler.
local thrown, thrownText

-- About how many handlers are installed. A program's own coroutines may leave some counted that are not in the way.
local depth = 0

-- Accepts whatever Lua code raises or passes as an Error, a plain string above all.
-- @opaque @total
local function asError(value)
  if type(value) == "table" and value.message then return value end
  return { name = "Error", message = tostring(value) }
end

-- @opaque @total
local function nameOf(value)
  local name = asError(value).name
  return name ~= "" and name or "Error"
end

-- @opaque @total
local function describe(value)
  local message = asError(value).message
  return message == "" and nameOf(value) or nameOf(value) .. ": " .. message
end

-- @opaque
local function throw(value)
  thrown, thrownText = value, describe(value)
  error(thrownText, 0)
end

-- A plain `pcall` is faster, and has room for the first hundred.
-- @opaque
local function catch(handler, action)
  local outer = depth
  depth = outer + 1
  local succeeded, result = (outer < 100 and pcall or protect)(action)
  depth = outer
  if succeeded then return result end
  local caught = thrownText and result == thrownText and thrown or asError(result)
  thrown, thrownText = nil, nil
  return handler(caught)()
end

return {
  error = function(message) return { name = "Error", message = message } end,

  errorWithCause = function(message) return function(cause)
    return { name = "Error", message = message, cause = cause }
  end end,

  errorWithName = function(message) return function(name) return { name = name, message = message } end end,
  message = function(value) return asError(value).message end,
  name = nameOf,
  showErrorImpl = describe,
  stackImpl = function(just) return function() return function(value) return just(describe(value)) end end end,
  throwException = function(value) return function() return throw(value) end end,
  catchException = function(handler) return function(action)
    return function() return catch(handler, action) end
  end end,
}
