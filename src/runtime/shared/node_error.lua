local newError = moonegg.import("errors").newError

-- An Error with one of node's codes.
-- @opaque @total
local function nodeError(name, code, message)
  local failure = newError(name, message)
  failure.code = code
  return failure
end

return { nodeError = nodeError }
