local split = moonegg.import("ieee").split

-- @opaque @total @range -2147483648 2147483647
local function float32ToInt32(x)
  local sign, exponent, fraction = split(x, 23, 127)
  return math.floor(exponent * 8388608 + fraction - sign * 2147483648)
end

return { float32ToInt32 = float32ToInt32 }
