-- The thunk is dropped once it has run, so that what it captured can be collected.
local function force(lazy)
  local thunk = lazy.thunk
  if thunk then
    lazy.result = thunk(moonegg.unit)
    lazy.thunk = false
  end
  return lazy.result
end

return {
  defer = function(thunk) return { thunk = thunk, result = false } end,
  force = force,
}
