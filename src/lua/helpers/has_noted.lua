-- Whether a record has a label. See `note_nulls`.
return function(record, label)
  local notes = getmetatable(record)
  return record[label] ~= nil or type(notes) == "table" and (rawget(notes, "null_fields") or {})[label] == true
end
