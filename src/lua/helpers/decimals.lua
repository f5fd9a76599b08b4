-- An Int's digits, by that Int. Small ones are remembered, since looking one up is ten times as fast as printing it.
local format = string.format
return setmetatable({}, { __index = function(known, n)
  local digits = format("%d", n)
  if n < 16384 and n > -256 then known[n] = digits end
  return digits
end })
