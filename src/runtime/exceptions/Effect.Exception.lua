local attempt = moonegg.import("errors").attempt
local describe = moonegg.import("errors").describe
local messageOf = moonegg.import("errors").messageOf
local nameOf = moonegg.import("errors").nameOf
local newError = moonegg.import("errors").newError
local throw = moonegg.import("errors").throw

-- @opaque @total
local function withCause(message, cause)
  local made = newError("Error", message)
  made.cause = cause
  return made
end

-- @opaque
local function catch(handler, action)
  local succeeded, result = attempt(action)
  if succeeded then return result end
  return handler(result)()
end

return {
  error = function(message) return newError("Error", message) end,
  errorWithCause = function(message) return function(cause) return withCause(message, cause) end end,
  errorWithName = function(message) return function(name) return newError(name, message) end end,
  message = messageOf,
  name = nameOf,
  showErrorImpl = describe,
  stackImpl = function(just) return function() return function(value) return just(describe(value)) end end end,
  -- A tail call would take the thrower out of the traceback.
  throwException = function(value) return function() throw(value) return nil end end,
  catchException = function(handler) return function(action)
    return function() return catch(handler, action) end
  end end,
}
