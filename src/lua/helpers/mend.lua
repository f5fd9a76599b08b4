-- Makes one four-byte character of each two halves of a surrogate pair that have met in a WTF-8 string.
local find = string.find
local function whole(pair)
  local _, high1, high2, _, low1, low2 = pair:byte(1, 6)
  local top = high1 % 16 * 64 + high2 % 64 + 64
  return string.char(240 + math.floor(top / 256), 128 + math.floor(top / 4) % 64, 128 + top % 4 * 16 + low1 % 16, low2)
end
return function(text)
  if not find(text, "\237", 1, true) then return text end
  return (text:gsub("\237[\160-\175].\237[\176-\191].", whole))
end
