local concat = moonegg.import("array").concat

return {
  concatString = function(x) return function(y) return moonegg.string_append(x, y) end end,
  concatArray = function(xs) return function(ys) return concat(xs, ys) end end,
}
