-- The globals that a host may have removed.

-- A global, or nil. No guard on the table of globals is run, but a table that it inherits from is searched.
-- @opaque @total
local function global(name)
  local scope = _G
  while type(scope) == "table" do
    if rawget(scope, name) ~= nil then return rawget(scope, name) end
    local metatable = getmetatable(scope)
    scope = type(metatable) == "table" and metatable.__index
  end
  return nil
end

return { global = global, isLuajit = global("jit") ~= nil }
