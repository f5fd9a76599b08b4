return { unsafeIndex = function(object) return function(key) return moonegg.loaded(object[key]) end end }
