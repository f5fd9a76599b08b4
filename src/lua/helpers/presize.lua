-- An empty table with room for a short sequence. Growing one to 16 elements rehashes it five times.
return function(count)
  if count <= 2 then return { nil, nil } end
  if count <= 4 then return { nil, nil, nil, nil } end
  if count <= 8 then return { nil, nil, nil, nil, nil, nil, nil, nil } end
  return { nil, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil }
end
