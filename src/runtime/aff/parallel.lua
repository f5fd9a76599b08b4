-- Runs a ParAff: a tree of `{ "parMap", par, f }`, `{ "parApply", left, right }` and `{ "parAlt", left, right }`,
-- with an Aff at each leaf.
--
-- Each run has a tree of its own, of branches. A branch has a `kind`, a `parent`, and either a `fiber` or a `left`
-- and perhaps a `right`. Once it `isSettled` it has an outcome. No walk recurses, since the tree may be a long chain.

local kill = moonegg.import("fiber").kill
local newChild = moonegg.import("fiber").newChild
local newError = moonegg.import("errors").newError
local remove = moonegg.import("queue").remove
local resume = moonegg.import("fiber").resume
local start = moonegg.import("fiber").start
local watch = moonegg.import("fiber").watch

local unit = moonegg.unit

-- Calls `callback` when all of them have ended or, if `firstSuffices`, when the first ends at once: that is how a
-- supervisor behaves on the JavaScript backend. Returns the entries that stop the waiting if they are removed.
-- @opaque
local function killAll(fibers, failure, callback, firstSuffices)
  local entries, remaining = {}, #fibers
  local function countDown()
    remaining = remaining - 1
    if remaining == 0 then callback() end
  end
  if remaining == 0 then callback() end
  for i = 1, #fibers do
    entries[#entries + 1] = kill(fibers[i], failure, countDown)
    if firstSuffices and i == 1 and remaining < #fibers then callback() end
  end
  return entries
end

-- From left to right.
-- @opaque @total
local function unsettledFibers(root)
  local fibers, pending, top = {}, { root }, 1
  while top > 0 do
    local branch = pending[top]
    top = top - 1
    if branch.fiber then
      if not branch.isSettled then fibers[#fibers + 1] = branch.fiber end
    else
      if branch.right then pending[top + 1], top = branch.right, top + 1 end
      pending[top + 1], top = branch.left, top + 1
    end
  end
  return fibers
end

-- Gives a branch its outcome, and then each ancestor that this decides.
-- @opaque
local function settle(race, branch, failed, value)
  while true do
    branch.isSettled, branch.failed, branch.value = true, failed, value
    local parent = branch.parent
    if race.isCancelled or parent and parent.isSettled then return end
    if not parent then return resume(race.wait, failed, value) end
    local left, right = parent.left, parent.right
    local other = branch == left and right or left
    if parent.kind == "parMap" then
      if not failed then value = parent.f(value) end
    elseif failed == (parent.kind == "parAlt") then
      -- A success under `apply` and a failure under `alt` need the other side too.
      if not other.isSettled or other.failed ~= failed then return end
      if failed then value = left.value else value = left.value(right.value) end
    else
      -- The outcome goes on when the losers have ended.
      local hasEnded, isWaiting = false, false
      parent.isSettled, parent.failed, parent.value = true, failed, value
      killAll(unsettledFibers(other), newError("Error", "[ParAff] Early exit"), function()
        hasEnded = true
        if isWaiting then settle(race, parent, failed, value) end
      end)
      isWaiting = true
      if not hasEnded or race.isCancelled then return end
    end
    branch = parent
  end
end

-- Returns the root, and the fibers from left to right.
-- @opaque
local function plant(race, par, supervisor)
  local root, fibers = { kind = par[1], parent = false, par = par }, {}
  local pending, top = { root }, 1
  while top > 0 do
    local branch = pending[top]
    local node, kind = branch.par, branch.kind
    branch.par, top = nil, top - 1
    if kind == "parApply" or kind == "parAlt" then
      branch.right = { kind = node[3][1], parent = branch, par = node[3] }
      pending[top + 1], top = branch.right, top + 1
    elseif kind == "parMap" then
      branch.f = node[3]
    else
      branch.fiber = newChild(node, supervisor)
      fibers[#fibers + 1] = branch.fiber
      watch(branch.fiber, function(failed, value) settle(race, branch, failed, value) end)
    end
    if not branch.fiber then
      branch.left = { kind = node[2][1], parent = branch, par = node[2] }
      pending[top + 1], top = branch.left, top + 1
    end
  end
  return root, fibers
end

-- A Canceler that only stops waiting for the fibers of `killAll`.
-- @opaque @total
local function stopWaiting(entries)
  return function()
    return { "effect", function()
      for i = 1, #entries do remove(entries[i]) end
      return unit
    end }
  end
end

-- @opaque
local function runParallel(wait, par)
  local race = { wait = wait, isCancelled = false }
  local root, fibers = plant(race, par, wait[1].supervisor)
  for i = 1, #fibers do start(fibers[i]) end
  return function(failure)
    return { "native", function(cancelling)
      race.isCancelled = true
      return stopWaiting(killAll(unsettledFibers(root), failure, function() resume(cancelling, false, unit) end))
    end }
  end
end

return { killAll = killAll, runParallel = runParallel, stopWaiting = stopWaiting }
