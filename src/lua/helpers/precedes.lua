-- Order by UTF-16 unit. It is the order of the bytes unless both strings reach beyond U+CFFF. A map or a sort compares
-- each string many times, so the first twelve bytes of a short one are remembered, as two numbers. NaN decides nothing.
local heads, tails, count, NAN = {}, {}, 0, 0 / 0
local function rank(s, first)
  local a, b, c, d, e, f = s:byte(first, first + 5)
  return (((((a or -1) * 257 + (b or -1)) * 257 + (c or -1)) * 257 + (d or -1)) * 257 + (e or -1)) * 257 + (f or -1)
end
local function head(s)
  if #s > 40 or s:find("[\237-\244]") then return NAN end
  if count == 16384 then heads, tails, count = {}, {}, 0 end
  heads[s], tails[s], count = rank(s, 1), #s > 6 and rank(s, 7) or -1e13, count + 1
  return heads[s]
end
-- Spells an astral character as its two surrogates, whose bytes sort as their units do.
local function halves(character)
  local a, b, c, d = character:byte(1, 4)
  local top = a % 8 * 256 + b % 64 * 4 + math.floor(c % 64 / 16) - 64
  return string.char(237, 160 + math.floor(top / 64) % 16, 128 + top % 64, 237, 176 + c % 16, d)
end
return function(a, b)
  local x, y = heads[a] or head(a), heads[b] or head(b)
  if x < y then return true elseif y < x then return false end
  if x == y then
    x, y = tails[a] or NAN, tails[b] or NAN
    if x < y then return true elseif y < x then return false end
  elseif x ~= x and y ~= y and a:find("[\237-\244]") then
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
