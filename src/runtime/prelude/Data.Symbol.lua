return { unsafeCoerce = function(x) return moonegg.coerce(x) end }
