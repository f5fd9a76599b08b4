return {
  ["and"] = function(x) return function(y) return moonegg.bit_and(x, y) end end,
  ["or"] = function(x) return function(y) return moonegg.bit_or(x, y) end end,
  xor = function(x) return function(y) return moonegg.bit_xor(x, y) end end,
  shl = function(x) return function(count) return moonegg.bit_shl(x, count) end end,
  shr = function(x) return function(count) return moonegg.bit_shr(x, count) end end,
  zshr = function(x) return function(count) return moonegg.bit_zshr(x, count) end end,
  complement = function(x) return moonegg.int_wrap(moonegg.int_sub(-1, x)) end,
}
