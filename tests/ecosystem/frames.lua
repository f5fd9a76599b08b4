-- Stands for a game that steps the loop itself, and has no `os`.
-- luacheck: globals moonegg_host os

moonegg_host, os = { manual = true }, nil
dofile(arg[1])
assert(moonegg_host.step(0))
repeat until not moonegg_host.step(4)
