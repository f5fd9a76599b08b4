return { unsafeUnionFn = function(left, right) return moonegg.record_union(left, right) end }
