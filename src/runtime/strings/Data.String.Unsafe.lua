local charAt = moonegg.import("units").charAt
local length = moonegg.import("units").length

return {
  charAt = function(offset) return function(s)
    local c = charAt(s, offset)
    if c == nil then error("Data.String.Unsafe.charAt: Invalid index.", 0) end
    return moonegg.pin(c)
  end end,

  char = function(s)
    if length(s) ~= 1 then error("Data.String.Unsafe.char: Expected string of length 1.", 0) end
    return s
  end,
}
