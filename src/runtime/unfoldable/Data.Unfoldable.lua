return {
  unfoldrArrayImpl = function(isNothing) return function(fromJust) return function(first) return function(second)
    return function(step) return function(initial)
      local result, count, seed = {}, 0, initial
      while true do
        local outcome = step(seed)
        if isNothing(outcome) then return result end
        local both = fromJust(outcome)
        count = count + 1
        result[count] = moonegg.stored(first(both))
        seed = second(both)
      end
    end end
  end end end end,
}
