-- Until the thunk has run, the state is its argument: Unit, or what `lift-thunk` has put there. Then it is the result.
-- The thunk is dropped, so that what it captured can be collected. The compiler knows these labels, which are no
-- text, and gives each a place in an array.
local function force(lazy)
  local thunk = lazy["\192thunk"]
  if thunk then
    lazy["\192state"] = thunk(lazy["\192state"])
    lazy["\192thunk"] = false
  end
  return lazy["\192state"]
end

return {
  defer = function(thunk) return { ["\192thunk"] = thunk, ["\192state"] = moonegg.unit } end,
  force = force,
}
