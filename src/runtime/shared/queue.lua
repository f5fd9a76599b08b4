-- A queue that an entry can leave at any time: a ring of tables, of which the queue itself is one.
--
-- It is empty when `queue.next == queue`, and otherwise that is its first entry.

-- @opaque @total
local function newQueue()
  local queue = { next = false, previous = false }
  queue.next, queue.previous = queue, queue
  return queue
end

-- Adds an entry with two fields of any value, and returns it.
-- @opaque
local function push(queue, callback, value)
  local last = queue.previous
  local entry = { next = queue, previous = last, callback = callback, value = value }
  last.next, queue.previous = entry, entry
  return entry
end

-- Does nothing if the entry has already left.
-- @opaque
local function remove(entry)
  local before, after = entry.previous, entry.next
  if after then before.next, after.previous, entry.previous, entry.next = after, before, false, false end
end

-- Removes the first entry and returns it, if there is one.
-- @opaque
local function shift(queue)
  local entry = queue.next
  if entry == queue then return nil end
  local after = entry.next
  queue.next, after.previous, entry.previous, entry.next = after, queue, false, false
  return entry
end

return { newQueue = newQueue, push = push, remove = remove, shift = shift }
