local stored = { width = 4 }

return {
  three = tonumber("3"),
  settings = function() return stored end,
  broken = function() stored.missing.field = 1 end,
  total = function(numbers)
    local sum = 0
    for _, number in ipairs(numbers) do
      sum = sum + number + stored.offset
    end
    return sum
  end,
}
