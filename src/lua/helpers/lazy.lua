-- The function that initialises a member of a recursive group once.
return function(name, initialise)
  local started, finished, value
  return function()
    if finished then return value end
    if started then error(name .. " was needed before it finished initializing", 0) end
    started = true
    value = initialise()
    finished = true
    return value
  end
end
