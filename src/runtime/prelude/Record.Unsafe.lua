return {
  unsafeHas = function(label) return function(record) return moonegg.record_has(record, label) end end,
  unsafeGet = function(label) return function(record) return moonegg.record_get(record, label) end end,
  unsafeDelete = function(label) return function(record) return moonegg.record_delete(record, label) end end,

  unsafeSet = function(label) return function(x) return function(record)
    return moonegg.record_set(record, label, x)
  end end end,
}
