-- JavaScript's `>>>`, whose result is unsigned.
local round_down = math.floor
return function(a, count) return round_down(a % 4294967296 / 2 ^ (count % 32)) end
