-- Until the thunk has run, the state is its argument: Unit, or what `lift-thunk` has put there. Then it is the result.
-- The thunk is dropped, so that what it captured can be collected.
local function force(lazy)
  local thunk = lazy.lazyThunk
  if thunk then
    lazy.lazyState = thunk(lazy.lazyState)
    lazy.lazyThunk = false
  end
  return lazy.lazyState
end

return {
  defer = function(thunk) return { lazyThunk = thunk, lazyState = moonegg.unit } end,
  force = force,
}
