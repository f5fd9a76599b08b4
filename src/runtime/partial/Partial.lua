return { _crashWith = function(message) error(message, 0) end }
