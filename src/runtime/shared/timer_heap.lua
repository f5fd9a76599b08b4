-- The pending timers, as a binary heap: the first is the earliest `due`, and among equals the lowest `serial`.
-- Each timer knows its `place` in the heap, or has false there.

-- @opaque @total
local function precedes(a, b)
  return a.due < b.due or a.due == b.due and a.serial < b.serial
end

-- Puts a timer where it belongs, starting from a vacant place.
-- @opaque
local function settle(heap, timer, place)
  while place > 1 do
    local above = math.floor(place / 2)
    local parent = heap[above]
    if not precedes(timer, parent) then break end
    heap[place], parent.place, place = parent, place, above
  end
  while true do
    local below = place * 2
    local child, sibling = heap[below], heap[below + 1]
    if sibling and precedes(sibling, child) then child, below = sibling, below + 1 end
    if not child or not precedes(child, timer) then break end
    heap[place], child.place, place = child, place, below
  end
  heap[place], timer.place = timer, place
end

-- @opaque
local function insert(heap, timer)
  settle(heap, timer, #heap + 1)
end

-- @opaque
local function remove(heap, timer)
  local place, last = timer.place, heap[#heap]
  heap[#heap], timer.place = nil, false
  if last ~= timer then settle(heap, last, place) end
end

return { insert = insert, remove = remove }
