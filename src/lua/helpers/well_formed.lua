-- Replaces each lone surrogate with U+FFFD.
return function(text)
  if not text:find("\237", 1, true) then return text end
  return (text:gsub("\237[\160-\191][\128-\191]", "\239\191\189"))
end
