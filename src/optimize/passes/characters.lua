return (function(charAt, positionOf, ascii, isLuajit)
  local byte, none, text, known, count, last = string.byte, {}, "", {}, 0, 0
  local function fill(s, at, t)
    count = at >= last - 8 and at < last + 16 and math.min(count * 2 + 8, 512) or 0
    last = math.min(at + count, #s - 1)
    if at >= 0 and at < last and positionOf(s, last) == last + 1 then
      local codes = ascii
      for i = at, last - 8, 8 do
        local a, b, c, d, e, f, g, h = byte(s, i + 1, i + 8)
        t[i], t[i + 1], t[i + 2], t[i + 3] = codes[a], codes[b], codes[c], codes[d]
        t[i + 4], t[i + 5], t[i + 6], t[i + 7] = codes[e], codes[f], codes[g], codes[h]
      end
    end
    return (charAt(s, at))
  end
  return function(s)
    if s ~= text then
      if isLuajit or type(s) ~= "string" or #s < 100 or #s > 1e6 then return none, charAt end
      known, count, last = {}, 0, 0
    end
    text = s
    return known, fill
  end
end)
