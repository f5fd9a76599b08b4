-- @inline
local function divide(x, y)
  if moonegg.int_lt(0, y) then return moonegg.int_floordiv(x, moonegg.pin(y)) end
  if y == 0 then return 0 end
  return moonegg.int_sub(0, moonegg.int_floordiv(x, moonegg.pin(moonegg.int_sub(0, y))))
end

-- @inline
local function modulo(x, y)
  if moonegg.int_lt(0, y) then return moonegg.int_floormod(x, moonegg.pin(y)) end
  if y == 0 then return 0 end
  return moonegg.int_floormod(x, moonegg.pin(moonegg.int_sub(0, y)))
end

return {
  intDiv = function(x) return function(y) return divide(x, y) end end,
  intMod = function(x) return function(y) return modulo(x, y) end end,
  numDiv = function(x) return function(y) return x / y end end,

  intDegree = function(x)
    if moonegg.int_lt(2147483647, x) then return 2147483647 end
    if moonegg.int_le(0, x) then return x end
    if x == -2147483648 then return 2147483647 end
    return moonegg.int_sub(0, x)
  end,
}
