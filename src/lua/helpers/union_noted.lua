-- The fields of both records; the first wins. See `note_nulls`.
local function add(result, nulls, record)
  local notes = getmetatable(record)
  for label in pairs(type(notes) == "table" and rawget(notes, "null_fields") or {}) do
    result[label], nulls[label] = nil, true
  end
  for label, value in pairs(record) do result[label], nulls[label] = value, nil end
end
return function(first, second)
  local result, nulls = {}, {}
  add(result, nulls, second)
  add(result, nulls, first)
  return next(nulls) and setmetatable(result, { null_fields = nulls }) or result
end
