return {
  ordNumberImpl = function(less) return function(equal) return function(greater)
    return function(x) return function(y)
      if x < y then return less elseif x == y then return equal else return greater end
    end end
  end end end,

  ordCharImpl = function(less) return function(equal) return function(greater)
    return function(x) return function(y)
      if x == y then return equal end
      if moonegg.int_lt(moonegg.char_code(x), moonegg.char_code(y)) then return less else return greater end
    end end
  end end end,

  ordBooleanImpl = function(less) return function(equal) return function(greater)
    return function(x) return function(y)
      if x == y then return equal elseif y then return less else return greater end
    end end
  end end end,

  ordIntImpl = function(less) return function(equal) return function(greater)
    return function(x) return function(y)
      if moonegg.int_lt(x, y) then return less elseif x == y then return equal else return greater end
    end end
  end end end,

  ordStringImpl = function(less) return function(equal) return function(greater)
    return function(x) return function(y)
      if x == y then return equal elseif moonegg.string_lt(x, y) then return less else return greater end
    end end
  end end end,

  -- The result is positive when `xs` comes first.
  ordArrayImpl = function(difference) return function(xs) return function(ys)
    local length, other = #xs, #ys
    for i = 1, length do
      if moonegg.int_lt(other, i) then return -1 end
      local order = difference(moonegg.loaded(xs[i]))(moonegg.loaded(ys[i]))
      if order ~= 0 then return order end
    end
    if length == other then return 0 else return 1 end
  end end end,
}
