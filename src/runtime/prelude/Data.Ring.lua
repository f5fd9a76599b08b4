return {
  intSub = function(x) return function(y) return moonegg.int_wrap(moonegg.int_sub(x, y)) end end,
  numSub = function(x) return function(y) return moonegg.number(x) - y end end,
}
