-- Lets a built-in function that is given the callback of `makeAff` answer the fiber directly, which spares it an
-- Either, a closure and a protected call.

-- The `callback` of the latest `makeAff`, and the `wait` to give to `resume`.
local offer = { callback = false, wait = false, resume = false }

return { offer = offer }
