return { _unsafePartial = function(f) return f(moonegg.unit) end }
