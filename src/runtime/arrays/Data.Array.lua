local clampOffset = moonegg.import("array").clampOffset
local copy = moonegg.import("array").copy
local copyRange = moonegg.import("array").copyRange
local sort = moonegg.import("array").sort

local function replicate(count, x)
  local result = moonegg.reserve(count)
  for i = 1, count do result[i] = x end
  return result
end

local function range(first, last)
  local step = moonegg.int_le(first, last) and 1 or -1
  local count = moonegg.int_add(moonegg.int_mul(moonegg.int_sub(last, first), step), 1)
  local result, x = moonegg.reserve(count), first
  for i = 1, count do
    result[i] = x
    x = moonegg.int_add(x, step)
  end
  return result
end

-- The first `count` elements, backwards.
-- @opaque @total @copies
local function reversed(xs, count)
  local result, after = {}, count + 1
  for i = 1, count do result[i] = xs[after - i] end
  return result
end

-- @opaque @total
local function flatten(arrays)
  local result, count = {}, 0
  for i = 1, #arrays do
    local xs = arrays[i]
    local length = #xs
    for j = 1, length do result[count + j] = xs[j] end
    count = count + length
  end
  return result
end

-- @opaque @total
local function inserted(xs, position, x)
  local result = copy(xs)
  table.insert(result, position, x)
  return result
end

-- @opaque @total
local function deleted(xs, position)
  local result = copy(xs)
  table.remove(result, position)
  return result
end

local function updated(xs, position, x)
  local result = copy(xs)
  result[position] = x
  return result
end

-- @opaque @total @copies
local function slice(from, to, xs)
  local length = #xs
  return copyRange(xs, clampOffset(from, length) + 1, clampOffset(to, length))
end

return {
  rangeImpl = range,
  replicateImpl = function(count, x) return replicate(count, moonegg.stored(x)) end,
  length = function(xs) return #xs end,
  reverse = function(xs) return reversed(xs, #xs) end,
  concat = flatten,
  sliceImpl = slice,
  unsafeIndexImpl = function(xs, index) return moonegg.loaded(xs[moonegg.int_add(index, 1)]) end,
  sortByImpl = function(compare, toInt, xs) return sort(compare, toInt, copy(xs)) end,

  fromFoldableImpl = function(foldr, container)
    local backwards = {}
    local length = foldr(function(x) return function(count)
      local position = moonegg.int_add(count, 1)
      backwards[position] = moonegg.stored(x)
      return position
    end end)(0)(container)
    return reversed(backwards, length)
  end,

  unconsImpl = function(empty, nonEmpty, xs)
    local head = xs[1]
    if head == nil then return empty(moonegg.unit) end
    return nonEmpty(moonegg.loaded(moonegg.pin(head)))(copyRange(xs, 2, #xs))
  end,

  -- Testing for nil spares `#`, which searches the table.
  indexImpl = function(just, nothing, xs, index)
    local x = xs[moonegg.int_add(index, 1)]
    if x == nil then return nothing end
    return just(moonegg.loaded(moonegg.pin(x)))
  end,

  findMapImpl = function(nothing, isJust, f, xs)
    for i = 1, #xs do
      local found = f(moonegg.loaded(xs[i]))
      if isJust(found) then return found end
    end
    return nothing
  end,

  findIndexImpl = function(just, nothing, matches, xs)
    for i = 1, #xs do
      if matches(moonegg.loaded(xs[i])) then return just(moonegg.int_sub(i, 1)) end
    end
    return nothing
  end,

  findLastIndexImpl = function(just, nothing, matches, xs)
    for i = #xs, 1, -1 do
      if matches(moonegg.loaded(xs[i])) then return just(moonegg.int_sub(i, 1)) end
    end
    return nothing
  end,

  _insertAt = function(just, nothing, index, x, xs)
    if moonegg.int_lt(index, 0) or moonegg.int_lt(#xs, index) then return nothing end
    return just(inserted(xs, moonegg.int_add(moonegg.pin(index), 1), moonegg.stored(x)))
  end,

  _deleteAt = function(just, nothing, index, xs)
    local position = moonegg.int_add(index, 1)
    if xs[position] == nil then return nothing end
    return just(deleted(xs, moonegg.pin(position)))
  end,

  _updateAt = function(just, nothing, index, x, xs)
    local position = moonegg.int_add(index, 1)
    if xs[position] == nil then return nothing end
    return just(updated(xs, position, moonegg.stored(x)))
  end,

  filterImpl = function(keep, xs)
    local result, count = {}, 0
    for i = 1, #xs do
      local x = xs[i]
      if keep(moonegg.loaded(x)) then
        count = count + 1
        result[count] = x
      end
    end
    return result
  end,

  partitionImpl = function(matches, xs)
    local yes, no, count = {}, {}, 0
    for i = 1, #xs do
      local x = xs[i]
      if matches(moonegg.loaded(x)) then
        count = count + 1
        yes[count] = x
      else
        no[i - count] = x
      end
    end
    return { yes = yes, no = no }
  end,

  scanlImpl = function(f, initial, xs)
    local count, total = #xs, initial
    local result = moonegg.reserve(count)
    for i = 1, count do
      total = f(total)(moonegg.loaded(xs[i]))
      result[i] = moonegg.stored(total)
    end
    return result
  end,

  -- Overwriting a copy keeps the table a sequence while it fills from the end.
  scanrImpl = function(f, initial, xs)
    local result, total = copy(xs), initial
    for i = #xs, 1, -1 do
      total = f(moonegg.loaded(xs[i]))(total)
      result[i] = moonegg.stored(total)
    end
    return result
  end,

  zipWithImpl = function(f, xs, ys)
    local length, other = #xs, #ys
    if moonegg.int_lt(other, length) then length = other end
    local result = moonegg.reserve(length)
    for i = 1, length do result[i] = moonegg.stored(f(moonegg.loaded(xs[i]))(moonegg.loaded(ys[i]))) end
    return result
  end,

  anyImpl = function(matches, xs)
    for i = 1, #xs do
      if matches(moonegg.loaded(xs[i])) then return true end
    end
    return false
  end,

  allImpl = function(matches, xs)
    for i = 1, #xs do
      if not matches(moonegg.loaded(xs[i])) then return false end
    end
    return true
  end,
}
