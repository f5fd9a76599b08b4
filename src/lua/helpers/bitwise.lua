-- Makes a bitwise operation from the best that the VM has: LuaJIT's `bit`, the operator of Lua 5.3, or a table
-- of the results for four bits. `both` and `one` are the result for two set bits and for one.
return function(name, operator, both, one)
  local globals = _G or {}
  if rawget(globals, "jit") and rawget(globals, "bit") then return globals.bit[name] end
  local source = "return function(a, b) return ((a" .. operator .. "b) + 2147483648 & 4294967295) - 2147483648 end"
  local loads, chunk = pcall(_VERSION ~= "Lua 5.1" and rawget(globals, "load"), source)
  if loads and chunk then return chunk() end
  local round_down = math.floor
  local nibbles, of_count = { [0] = 0 }, { [0] = 0, one, both }
  for i = 1, 255 do
    local a, b = (i - i % 16) / 16, i % 16
    nibbles[i] = nibbles[(a - a % 2) * 8 + (b - b % 2) / 2] * 2 + of_count[a % 2 + b % 2]
  end
  return function(a, b)
    local result, place = 0, 1
    a, b = a % 4294967296, b % 4294967296
    while a > 0 and b > 0 do
      local x, y = a % 16, b % 16
      result = result + nibbles[x * 16 + y] * place
      a, b, place = (a - x) / 16, (b - y) / 16, place * 16
    end
    result = round_down(result + (a + b) * one * place)
    return result > 2147483647 and result - 4294967296 or result
  end
end
