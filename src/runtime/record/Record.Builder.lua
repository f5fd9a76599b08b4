-- Records are never changed in place, so a builder needs no copy to start from.
return {
  copyRecord = function(record) return record end,

  unsafeInsert = function(label) return function(x) return function(record)
    return moonegg.record_set(record, label, x)
  end end end,

  unsafeModify = function(label) return function(f) return function(record)
    return moonegg.record_set(record, label, f(moonegg.record_get(record, label)))
  end end end,

  unsafeDelete = function(label) return function(record) return moonegg.record_delete(record, label) end end,

  unsafeRename = function(old) return function(new) return function(record)
    return moonegg.record_set(moonegg.record_delete(record, old), new, moonegg.record_get(record, old))
  end end end,
}
