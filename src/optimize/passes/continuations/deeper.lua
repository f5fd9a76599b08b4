return (function()
  local threads, request, follow = nil, {}
  local function start(stack, call, ...)
    stack[#stack + 1] = threads.create(call)
    return follow(stack, threads.resume(stack[#stack], ...))
  end
  function follow(stack, ok, first, ...)
    if not ok then error(first, 0) end
    if threads.status(stack[#stack]) == "dead" then
      stack[#stack] = nil
      if #stack == 0 then return first, ... end
      return follow(stack, threads.resume(stack[#stack], first, ...))
    end
    if first == request then return start(stack, ...) end
    return follow(stack, threads.resume(stack[#stack], threads.yield(first, ...)))
  end
  return function(depth, call, ...)
    if threads == nil then
      local ok, found = pcall(function() return coroutine end)
      threads = ok and found or false
    end
    if not threads then return call(...) end
    if depth % 1 > 0 then return threads.yield(request, call, ...) end
    return start({}, call, ...)
  end
end)()
