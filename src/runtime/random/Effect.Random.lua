local random = moonegg.import("generator").random

return { random = function() return random() end }
