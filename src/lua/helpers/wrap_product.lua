-- Wraps a product of two Ints. Lua 5.4 computes it exactly, so it is first rounded to a double.
local to_integer = math.floor
return function(n)
  n = to_integer((n + 0.0) % 4294967296)
  return n > 2147483647 and n - 4294967296 or n
end
