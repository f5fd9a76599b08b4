-- Notes in a record's metatable which of these labels it has although they are nil.
return function(record, labels)
  local nulls
  for i = 1, #labels do
    if record[labels[i]] == nil then
      nulls = nulls or {}
      nulls[labels[i]] = true
    end
  end
  return nulls and setmetatable(record, { null_fields = nulls }) or record
end
