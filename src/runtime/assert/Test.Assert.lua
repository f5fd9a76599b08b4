local attempt = moonegg.import("errors").attempt

return {
  assertImpl = function(message) return function(holds) return function()
    if not holds then error(message, 0) end
    return moonegg.unit
  end end end,

  checkThrows = function(f) return function()
    local succeeded = attempt(f, moonegg.unit)
    return not succeeded
  end end,
}
