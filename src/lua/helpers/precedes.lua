-- Order by UTF-16 unit. It is the order of the bytes unless both strings reach beyond U+CFFF, so short
-- strings that do not are remembered: a map or a sort compares each of them many times.
local plain, count = {}, 0
local function is_plain(s)
  if s:find("[\237-\244]") then return false end
  if #s <= 40 then
    if count == 16384 then plain, count = {}, 0 end
    plain[s], count = true, count + 1
  end
  return true
end
-- Spells an astral character as its two surrogates, whose bytes sort as their units do.
local function halves(character)
  local a, b, c, d = character:byte(1, 4)
  local top = a % 8 * 256 + b % 64 * 4 + math.floor(c % 64 / 16) - 64
  return string.char(237, 160 + math.floor(top / 64) % 16, 128 + top % 64, 237, 176 + c % 16, d)
end
return function(a, b)
  if not (plain[a] or plain[b] or is_plain(a) or is_plain(b)) then
    a, b = a:gsub("[\240-\244]...", halves), b:gsub("[\240-\244]...", halves)
  end
  -- The locale may change at any time. See `collates`.
  if "B" < "a" and "\195\169" < "\227\129\130" then return a < b end
  for position = 1, #b do
    local left, right = a:byte(position) or -1, b:byte(position)
    if left ~= right then return left < right end
  end
  return false
end
