return {
  boolConj = function(x) return function(y) return x and y end end,
  boolDisj = function(x) return function(y) return x or y end end,
  boolNot = function(x) return not x end,
}
