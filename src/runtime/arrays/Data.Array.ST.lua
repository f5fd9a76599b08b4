local clampOffset = moonegg.import("array").clampOffset
local copy = moonegg.import("array").copy
local copyRange = moonegg.import("array").copyRange
local pushAll = moonegg.import("array").pushAll
local sort = moonegg.import("array").sort

local remove = table.remove

-- Replaces `count` elements after the first `offset` with those of `ys`, and returns the new length.
-- @opaque @range 0 2147483647
local function replaceRange(xs, offset, count, ys)
  local length, added = #xs, #ys
  local growth = added - count
  if growth > 0 then
    -- Extending first keeps the table a sequence.
    for i = length + 1, length + growth do xs[i] = false end
    for i = length, offset + count + 1, -1 do xs[i + growth] = xs[i] end
  elseif growth < 0 then
    for i = offset + count + 1, length do xs[i + growth] = xs[i] end
    for i = length, length + growth + 1, -1 do xs[i] = nil end
  end
  for i = 1, added do xs[offset + i] = ys[i] end
  return length + growth
end

-- @opaque
local function splice(start, count, ys, xs)
  local length = #xs
  local offset = clampOffset(start, length)
  count = math.max(0, math.min(count, length - offset))
  local removed = copyRange(xs, offset + 1, offset + count)
  replaceRange(xs, offset, count, ys)
  return removed
end

local function associations(xs)
  local result = {}
  for i = 1, #xs do result[i] = { value = moonegg.loaded(xs[i]), index = moonegg.int_sub(i, 1) } end
  return result
end

return {
  new = function() return {} end,
  unsafeFreezeImpl = function(xs) return moonegg.pin(xs) end,
  unsafeThawImpl = function(xs) return moonegg.coerce(xs) end,
  freezeImpl = copy,
  thawImpl = copy,
  cloneImpl = copy,
  lengthImpl = function(xs) return #xs end,
  pushAllImpl = function(ys, xs) return pushAll(xs, ys) end,
  unshiftAllImpl = function(ys, xs) return replaceRange(xs, 0, 0, ys) end,
  spliceImpl = splice,
  sortByImpl = sort,
  toAssocArrayImpl = associations,

  peekImpl = function(just, nothing, index, xs)
    local x = xs[moonegg.int_add(index, 1)]
    if x == nil then return nothing end
    return just(moonegg.loaded(moonegg.pin(x)))
  end,

  pokeImpl = function(index, x, xs)
    local position = moonegg.int_add(index, 1)
    if xs[position] == nil then return false end
    xs[position] = moonegg.stored(x)
    return true
  end,

  pushImpl = function(x, xs)
    local length = moonegg.int_add(#xs, 1)
    xs[length] = moonegg.stored(x)
    return length
  end,

  popImpl = function(just, nothing, xs)
    local length = #xs
    if length == 0 then return nothing end
    local x = xs[length]
    xs[length] = nil
    return just(moonegg.loaded(x))
  end,

  shiftImpl = function(just, nothing, xs)
    if xs[1] == nil then return nothing end
    local x = remove(xs, 1)
    return just(moonegg.loaded(x))
  end,
}
