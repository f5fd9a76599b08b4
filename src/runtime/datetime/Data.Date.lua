local daysOf = moonegg.import("calendar").daysOf
local partsOf = moonegg.import("calendar").partsOf
local timeOf = moonegg.import("calendar").timeOf
local weekdayOf = moonegg.import("calendar").weekdayOf

return {
  canonicalDateImpl = function(make, year, month, day)
    local parts = partsOf((timeOf(year, month, day, 0, 0, 0, 0)))
    return make(parts.year)(parts.month)(parts.day)
  end,

  calcWeekday = function(year, month, day) return weekdayOf((daysOf(year, month, day))) end,

  calcDiff = function(year, month, day, otherYear, otherMonth, otherDay)
    return (daysOf(year, month, day) - daysOf(otherYear, otherMonth, otherDay)) * 86400000.0
  end,
}
