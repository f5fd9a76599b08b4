local traverse = moonegg.import("array").traverse

-- An applicative whose actions are functions would take a level of the stack for each element.
local LONGEST_NESTING = 2000

local function final(x) return { moonegg.stored(x), false } end

local function link(x) return function(rest) return { moonegg.stored(x), rest } end end

-- @opaque @total
local function unlinked(links)
  local result, count = {}, 0
  while links do
    count = count + 1
    result[count], links = links[1], links[2]
  end
  return result
end

-- @opaque @cheap
local function isFunction(x)
  return type(x) == "function"
end

-- Groups to the right, as the JavaScript backend does.
local function traverse1(apply, map, f, xs)
  local length = #xs
  local total = map(final)(f(moonegg.loaded(xs[length])))
  if moonegg.int_lt(LONGEST_NESTING, length) and isFunction(total) then
    return traverse(apply, map, f, xs, 1, length)
  end
  for i = length - 1, 1, -1 do total = apply(map(link)(f(moonegg.loaded(xs[i]))))(total) end
  return map(unlinked)(total)
end

return {
  foldr1Impl = function(f, xs)
    local length = #xs
    local total = moonegg.loaded(xs[length])
    for i = length - 1, 1, -1 do total = f(moonegg.loaded(xs[i]))(total) end
    return total
  end,

  foldl1Impl = function(f, xs)
    local total = moonegg.loaded(xs[1])
    for i = 2, #xs do total = f(total)(moonegg.loaded(xs[i])) end
    return total
  end,

  traverse1Impl = function(apply, map, f) return function(xs) return traverse1(apply, map, f, xs) end end,
}
