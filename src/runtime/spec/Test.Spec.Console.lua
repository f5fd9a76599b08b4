local writeOut = moonegg.import("output").writeOut

return {
  write = function(text) return function()
    writeOut(moonegg.string_wellformed(text))
    return moonegg.unit
  end end,
}
