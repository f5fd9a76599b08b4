return { unsafeFreeze = function(object) return function() return moonegg.pin(object) end end }
