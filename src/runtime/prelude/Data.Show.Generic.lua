-- @total @detached
local join = table.concat

return {
  -- Most constructors have few fields. Where `parts` is a literal, one `..` chain remains.
  -- @inline
  intercalate = function(separator) return function(parts)
    local count = #parts
    if count == 2 then return parts[1] .. separator .. parts[2] end
    if count == 3 then return parts[1] .. separator .. parts[2] .. separator .. parts[3] end
    if count == 4 then return parts[1] .. separator .. parts[2] .. separator .. parts[3] .. separator .. parts[4] end
    return (join(parts, separator))
  end end,
}
