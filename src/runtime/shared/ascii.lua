-- The case of ASCII letters. `string.upper` follows the C locale, which may change other bytes or spare the `i`.

-- @opaque @total
local function shifted(first, distance)
  local letters = {}
  for code = first, first + 25 do letters[string.char(code)] = string.char(code + distance) end
  return letters
end

local capitals, smallLetters = shifted(97, -32), shifted(65, 32)

-- @opaque @total
local function upper(s)
  return (string.gsub(s, "[a-z]", capitals))
end

-- @opaque @total
local function lower(s)
  return (string.gsub(s, "[A-Z]", smallLetters))
end

return { lower = lower, upper = upper }
