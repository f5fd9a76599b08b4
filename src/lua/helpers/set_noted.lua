-- A copy of a record with one label set, or removed. See `note_nulls`.
return function(record, changed, keeps, new)
  local result, nulls, notes = {}, {}, getmetatable(record)
  for label, value in pairs(record) do result[label] = value end
  for label in pairs(type(notes) == "table" and rawget(notes, "null_fields") or {}) do nulls[label] = true end
  result[changed], nulls[changed] = new, keeps and new == nil or nil
  return next(nulls) and setmetatable(result, { null_fields = nulls }) or result
end
