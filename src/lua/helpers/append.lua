-- Appends WTF-8 strings: two halves of a surrogate pair that meet become one four-byte character.
local byte = string.byte
return function(a, b)
  if byte(b) ~= 237 or #a < 3 then return a .. b end
  local lead, high1, high2 = byte(a, -3, -1)
  local low1, low2 = byte(b, 2, 3)
  if lead ~= 237 or high1 < 160 or high1 > 175 or not low2 or low1 < 176 then return a .. b end
  local top = high1 % 16 * 64 + high2 % 64 + 64
  local first, second = 240 + math.floor(top / 256), 128 + math.floor(top / 4) % 64
  return a:sub(1, -4) .. string.char(first, second, 128 + top % 4 * 16 + low1 % 16, low2) .. b:sub(4)
end
