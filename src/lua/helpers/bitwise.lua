-- Makes a bitwise operation from the best that the VM has: LuaJIT's `bit`, the operator of Lua 5.3, or a table
-- of the results for eight bits. `both` and `one` are the result for two set bits and for one.
return function(name, operator, both, one)
  local globals = _G or {}
  if rawget(globals, "jit") and rawget(globals, "bit") then return globals.bit[name] end
  local source = "return function(a, b) return ((a" .. operator .. "b) + 2147483648 & 4294967295) - 2147483648 end"
  local loads, chunk = pcall(_VERSION ~= "Lua 5.1" and rawget(globals, "load"), source)
  if loads and chunk then return chunk() end
  -- A row is made when it is first needed, from that of its number without the last bit.
  local of_count = { [0] = 0, one, both }
  local rows = setmetatable({}, { __index = function(rows, a)
    local row = { [0] = 0 }
    local upper = a == 0 and row or rows[(a - a % 2) / 2]
    for b = 0, 255 do row[b] = upper[(b - b % 2) / 2] * 2 + of_count[a % 2 + b % 2] end
    rows[a] = row
    return row
  end })
  return function(a, b)
    local a0, b0 = a % 256, b % 256
    if b == b0 and one == 1 then return (a - a0 + rows[a0][b0] + 2147483648) % 4294967296 - 2147483648 end
    a, b = (a - a0) / 256, (b - b0) / 256
    local a1, b1 = a % 256, b % 256
    a, b = (a - a1) / 256, (b - b1) / 256
    local a2, b2 = a % 256, b % 256
    local top = rows[(a - a2) / 256 % 256][(b - b2) / 256 % 256]
    if top > 127 then top = top - 256 end
    return ((top * 256 + rows[a2][b2]) * 256 + rows[a1][b1]) * 256 + rows[a0][b0]
  end
end
