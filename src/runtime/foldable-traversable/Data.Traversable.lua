local traverse = moonegg.import("array").traverse

return {
  traverseArrayImpl = function(apply) return function(map) return function(pure)
    return function(f) return function(xs)
      local length = #xs
      if length == 0 then return pure({}) end
      return traverse(apply, map, f, xs, 1, length)
    end end
  end end end,
}
