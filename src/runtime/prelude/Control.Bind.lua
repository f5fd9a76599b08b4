return {
  arrayBind = function(xs) return function(f)
    local result, count = {}, 0
    for i = 1, #xs do
      local ys = f(moonegg.loaded(xs[i]))
      local length = #ys
      -- Where `f` gives literals of one element or none, these tests leave no array to build.
      if length == 1 then
        count = count + 1
        result[count] = ys[1]
      elseif length ~= 0 then
        for j = 1, length do result[count + j] = ys[j] end
        count = count + length
      end
    end
    return result
  end end,
}
