return { unsafeIndex = function(object) return function(key) return object[key] end end }
