return { unsafeFreeze = function(object) return function() return moonegg.coerce(object) end end }
