local function same(x) return function(y) return x == y end end

return {
  eqBooleanImpl = same,
  eqIntImpl = same,
  eqNumberImpl = same,
  eqCharImpl = same,
  eqStringImpl = same,

  eqArrayImpl = function(equal) return function(xs) return function(ys)
    local length = #xs
    if length ~= #ys then return false end
    for i = 1, length do
      if not equal(moonegg.loaded(xs[i]))(moonegg.loaded(ys[i])) then return false end
    end
    return true
  end end end,
}
