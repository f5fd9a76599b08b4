local exit = moonegg.import("process").exit

return { exit = function(status) return function() return exit(status) end end }
