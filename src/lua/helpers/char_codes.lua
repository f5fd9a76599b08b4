-- The UTF-16 unit of each Char that has been asked for. A byte that is no UTF-8 stands for itself.
return setmetatable({}, { __index = function(codes, character)
  local code, second, third = string.byte(character, 1, 3)
  if third then code = code % 16 * 4096 + second % 64 * 64 + third % 64
  elseif second then code = code % 32 * 64 + second % 64 end
  codes[character] = code or 0
  return code or 0
end })
