--:
local Golden_LibraryModule_Stay = { "Golden.LibraryModule∷Move.Stay" }
--: Golden.LibraryModule.origin
local Golden_LibraryModule_origin = 0
--: Golden.LibraryModule.Forward
local function Golden_LibraryModule_Forward(v)
  return { "Golden.LibraryModule∷Move.Forward", v }
end
--: Golden.LibraryModule.Jump
local function Golden_LibraryModule_Jump(v)
  return function(v2) return { "Golden.LibraryModule∷Move.Jump", v, v2 } end
end
--: Golden.LibraryModule.Position
local function Golden_LibraryModule_Position(x) return x end
--: Golden.LibraryModule.step
local function Golden_LibraryModule_step(move)
  return function(v)
    local tag = move[1]
    if tag == "Golden.LibraryModule∷Move.Stay" then return v + 0 end
    if tag == "Golden.LibraryModule∷Move.Forward" then return v + move[2] end
    return v + move[2] * move[3]
  end
end
--: Golden.LibraryModule.step'
local function Golden_LibraryModule_stepPrime(v) return v + 1 end
--: Golden.LibraryModule.repeat
local function Golden_LibraryModule_repeat(times)
  return function(move)
    return function(from)
      local times2 = times
      while times2 > 0 do
        local tag = move[1]
        if tag == "Golden.LibraryModule∷Move.Stay" then
          times2 = times2 - 1
          from = from + 0
        elseif tag == "Golden.LibraryModule∷Move.Forward" then
          times2 = times2 - 1
          from = from + move[2]
        else
          times2 = times2 - 1
          from = from + move[2] * move[3]
        end
      end
      return from
    end
  end
end
--: Golden.LibraryModule.main
local Golden_LibraryModule_main_items = { Golden_LibraryModule_Stay, { "Golden.LibraryModule∷Move.Forward",
  4 }, { "Golden.LibraryModule∷Move.Jump", 2, 5 } }
local function Golden_LibraryModule_main()
  for i = 1, #Golden_LibraryModule_main_items do
    local move = Golden_LibraryModule_main_items[i]
    local v
    local times = 3
    local from = 0
    while times > 0 do
      local tag = move[1]
      if tag == "Golden.LibraryModule∷Move.Stay" then
        times = times - 1
        from = from + 0
      elseif tag == "Golden.LibraryModule∷Move.Forward" then
        times = times - 1
        from = from + move[2]
      else
        times = times - 1
        from = from + move[2] * move[3]
      end
    end
    v = from
    local line = string.format("%d", v + 1)
    print(line)
  end
end
--:
return { Forward = Golden_LibraryModule_Forward, Jump = Golden_LibraryModule_Jump, Position = Golden_LibraryModule_Position,
  Stay = Golden_LibraryModule_Stay, _repeat_ = Golden_LibraryModule_repeat, main = Golden_LibraryModule_main,
  origin = Golden_LibraryModule_origin, step = Golden_LibraryModule_step, stepPrime = Golden_LibraryModule_stepPrime }
