return {
  unfoldr1ArrayImpl = function(isNothing) return function(fromJust) return function(first) return function(second)
    return function(step) return function(initial)
      local result, count, seed = {}, 0, initial
      while true do
        local both = step(seed)
        count = count + 1
        result[count] = moonegg.stored(first(both))
        local rest = second(both)
        if isNothing(rest) then return result end
        seed = fromJust(rest)
      end
    end end
  end end end end,
}
