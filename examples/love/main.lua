-- Each frame moves the game's timers on. A game that has none leaves `step` as it is.
moonegg_host = { manual = true, step = function() end }
require("game")

local update = love.update
function love.update(seconds)
  moonegg_host.step(seconds * 1000)
  update(seconds)
end
