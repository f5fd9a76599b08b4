-- A shallow copy of a record.
return function(record)
  local result = {}
  for label, value in pairs(record) do result[label] = value end
  return result
end
