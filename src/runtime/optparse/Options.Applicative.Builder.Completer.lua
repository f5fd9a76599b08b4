local newError = moonegg.import("errors").newError
local run = moonegg.import("shell").run
local throw = moonegg.import("errors").throw

-- @opaque
local function execute(command)
  local succeeded, output = run(command)
  if not succeeded then throw(newError("Error", "Command failed: " .. command)) end
  return output
end

return { execSyncCommand = function(command) return function() return execute(command) end end }
