-- An empty table with room for a sequence. LuaJIT has had `table.new` since 2.1.
local found, new = pcall(rawget(_G or {}, "require"), "table.new")
return found and new or function() return {} end
