-- @total
local join = table.concat

return { intercalate = function(separator) return function(parts) return (join(parts, separator)) end end }
