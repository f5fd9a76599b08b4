-- Fibers that start, and are killed, inside one another, deeper than PUC Lua nests `pcall`.

local Aff = dofile(arg[1])

local DEPTH = 1000

local function second(outcome) return outcome[2] end
local either = {
  isLeft = function(outcome) return outcome[1] == "left" end, fromLeft = second, fromRight = second,
  left = function(value) return { "left", value } end, right = function(value) return { "right", value } end,
}

local function always(value) return function() return value end end
local function later(make, depth) return Aff._bind(Aff._pure(depth - 1))(make) end

local function join(fiber)
  return Aff.makeAff(function(callback) return function()
    return always(Aff._liftEffect(fiber.join(callback)()))
  end end)
end

local function resultOf(aff)
  local result
  Aff._makeFiber(either, Aff._map(function(value) result = value end)(aff))().run()
  return result
end

local function forks(depth)
  if depth == 0 then return Aff._pure(0) end
  return Aff._map(function(count) return count + 1 end)(Aff._bind(Aff._fork(true)(later(forks, depth)))(join))
end

assert(resultOf(forks(DEPTH)) == DEPTH)

local cancelled = 0
local never = Aff.makeAff(always(always(always(Aff._liftEffect(function() cancelled = cancelled + 1 end)))))

local function race(a, b) return Aff._sequential(Aff._parAffAlt(a)(b)) end
local function races(depth) return depth == 0 and never or race(never, later(races, depth)) end

assert(resultOf(race(races(DEPTH), Aff._pure("won"))) == "won")
assert(cancelled == DEPTH + 1)
