local partsOf = moonegg.import("calendar").partsOf
local timeOf = moonegg.import("calendar").timeOf
local truncate = moonegg.import("calendar").truncate

return {
  fromDateTimeImpl = timeOf,

  toDateTimeImpl = function(make) return function(instant)
    local parts = partsOf((truncate(instant)))
    return make(parts.year)(parts.month)(parts.day)(parts.hour)(parts.minute)(parts.second)(parts.millisecond)
  end end,
}
