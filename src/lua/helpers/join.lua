-- Joins WTF-8 strings. `append` makes one character of two surrogate halves that meet.
local concat, find, gsub = table.concat, string.find, string.gsub
return function(texts, append)
  local text = concat(texts)
  if not find(text, "\237", 1, true) then return text end
  return (gsub(text, "(\237[\160-\175].)(\237[\176-\191].)", append))
end
