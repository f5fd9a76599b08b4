-- JavaScript's replacement templates: `$$`, `$&`, "$`", `$'`, `$1` and `$<name>`.

local cut = moonegg.import("utf8").cut

local find, match, sub = string.find, string.match, string.sub

-- What the `$` before `position` stands for, and where the template goes on. A group that took no part is false.
-- @opaque @total
local function reference(template, position, s, from, to, groups, names)
  local key = sub(template, position, position)
  if key == "$" then return "$", position + 1 end
  if key == "&" then return cut(s, from, to), position + 1 end
  if key == "`" then return cut(s, 1, from), position + 1 end
  if key == "'" then return cut(s, to, #s + 1), position + 1 end
  local digits = match(template, "^%d%d?", position)
  if digits then
    if tonumber(digits) > #groups then digits = key end
    local text = groups[tonumber(digits)]
    if text ~= nil then return text or "", position + #digits end
  elseif names then
    local name, after = match(template, "^<([^>]*)>()", position)
    if name then return groups[names[name]] or "", after end
  end
  return "$", position
end

-- The replacement for the match between two positions of `s`.
-- @opaque @total
local function substitute(template, s, from, to, groups, names)
  local result, position = "", 1
  while true do
    local dollar = find(template, "$", position, true)
    if not dollar then return result .. sub(template, position) end
    local text, after = reference(template, dollar + 1, s, from, to, groups, names)
    result, position = result .. sub(template, position, dollar - 1) .. text, after
  end
end

return { substitute = substitute }
