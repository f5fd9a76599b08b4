return { unsafePerformEffect = function(action) return action() end }
