return {
  boolConj = function(x) return function(y) return moonegg.bool_and(x, y) end end,
  boolDisj = function(x) return function(y) return moonegg.bool_or(x, y) end end,
  boolNot = function(x) return moonegg.bool_not(x) end,
}
