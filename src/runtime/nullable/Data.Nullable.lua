-- A sentinel, because an array cannot hold nil. A project's FFI may still pass nil for it.
local null = {}

return {
  null = null,
  notNull = function(x) return moonegg.coerce(moonegg.stored(x)) end,

  nullable = function(x, absent, present)
    if x == nil or x == null then return absent end
    return present(moonegg.coerce(x))
  end,
}
