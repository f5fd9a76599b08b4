-- The fields of both records; the first wins.
return function(first, second)
  local result = {}
  for label, value in pairs(second) do result[label] = value end
  for label, value in pairs(first) do result[label] = value end
  return result
end
