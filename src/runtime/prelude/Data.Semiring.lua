return {
  intAdd = function(x) return function(y) return moonegg.int_wrap(moonegg.int_add(x, y)) end end,
  intMul = function(x) return function(y) return moonegg.int_mulwrap(x, y) end end,
  numAdd = function(x) return function(y) return moonegg.number(x) + y end end,
  numMul = function(x) return function(y) return moonegg.number(x) * y end end,
}
