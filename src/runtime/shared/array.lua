-- Array functions that several modules need. No element of an array is nil: see `stored` and `loaded`.

local isLuajit = moonegg.import("globals").isLuajit

local unpack = table.unpack or unpack

-- Up to this many elements, `unpack` fills a table of the right size at once. LuaJIT cannot compile it.
local unpackLimit = isLuajit and 0 or 2000

-- The elements from `first` to `last`, counted from 1.
-- @opaque @total @copies
local function copyRange(xs, first, last)
  local shift = first - 1
  if last - shift < unpackLimit then return { unpack(xs, first, last) } end
  local result = {}
  for i = 1, last - shift do result[i] = xs[i + shift] end
  return result
end

-- @opaque @total @copies
local function copy(xs)
  return copyRange(xs, 1, #xs)
end

-- Appends `ys`, which may be `xs` itself, to `xs` in place, and returns the new length.
-- @opaque @range 0 2147483647
local function pushAll(xs, ys)
  local length, added = #xs, #ys
  for i = 1, added do xs[length + i] = ys[i] end
  return length + added
end

-- @opaque @total @appends
local function concat(xs, ys)
  local length, added = #xs, #ys
  if length == 0 then return ys end
  if added == 0 then return xs end
  if length == 1 and added < unpackLimit then return { xs[1], unpack(ys) } end
  local result = copyRange(xs, 1, length)
  for i = 1, added do result[length + i] = ys[i] end
  return result
end

-- An offset as JavaScript's `slice` and `splice` read it: a negative one counts from the end.
-- @opaque @cheap @range 0 2147483647
local function clampOffset(offset, length)
  if offset < 0 then offset = offset + length end
  if offset < 0 then return 0 end
  return offset < length and offset or length
end

local function midpoint(first, last)
  return moonegg.int_floordiv(moonegg.int_add(moonegg.int_add(first, last), 1), 2)
end

-- Sorts `target[first..last]`, two elements or more. `scratch` starts with the same elements.
local function mergeSort(compare, toInt, target, scratch, first, last)
  local middle = midpoint(first, last)
  if middle - first > 1 then mergeSort(compare, toInt, scratch, target, first, middle - 1) end
  if last > middle then mergeSort(compare, toInt, scratch, target, middle, last) end
  local left, right = first, middle
  local x, y = scratch[left], scratch[right]
  for i = first, last do
    if moonegg.int_lt(0, toInt(compare(moonegg.loaded(x))(moonegg.loaded(y)))) then
      target[i] = y
      right = right + 1
      if right > last then
        for j = i + 1, last do target[j] = scratch[left + j - i - 1] end
        break
      end
      y = scratch[right]
    else
      target[i] = x
      left = left + 1
      if left == middle then
        for j = right, last do target[j] = scratch[j] end
        break
      end
      x = scratch[left]
    end
  end
end

-- Stable, and in place.
local function sort(compare, toInt, xs)
  local length = #xs
  if length > 1 then mergeSort(compare, toInt, xs, copy(xs), 1, length) end
  return xs
end

local function singleton(a) return { moonegg.stored(a) } end

local function pair(a) return function(b) return { moonegg.stored(a), moonegg.stored(b) } end end

local function join(xs) return function(ys) return concat(xs, ys) end end

-- Traverses `xs[first..last]`, which is not empty. Halving keeps the applicative's own nesting shallow. The
-- halves are the JavaScript backend's, since the grouping shows in a sum of Numbers.
local function traverse(apply, map, f, xs, first, last)
  if first == last then return map(singleton)(f(moonegg.loaded(xs[first]))) end
  if first + 1 == last then return apply(map(pair)(f(moonegg.loaded(xs[first]))))(f(moonegg.loaded(xs[last]))) end
  local quarter = moonegg.int_floordiv(moonegg.int_add(moonegg.int_sub(last, first), 1), 4)
  local middle = moonegg.int_add(first, quarter == 0 and 2 or moonegg.int_mul(quarter, 2))
  local left = traverse(apply, map, f, xs, first, middle - 1)
  return apply(map(join)(left))(traverse(apply, map, f, xs, middle, last))
end

return {
  clampOffset = clampOffset,
  concat = concat,
  copy = copy,
  copyRange = copyRange,
  pushAll = pushAll,
  sort = sort,
  traverse = traverse,
}
