return {
  null = moonegg.null,
  notNull = function(x) return moonegg.coerce(x) end,

  -- Lua code may hand back what it found in an array.
  nullable = function(x, absent, present)
    if x == moonegg.placeholder or x == nil then return absent end
    return present(moonegg.coerce(x))
  end,
}
