-- Runs a program as the `lua` command does, and returns the message of an uncaught error.
local program, name = ...
_G.arg = { [0] = name, select(3, ...) }
local ok, failure = pcall(program, select(3, ...))
io.stdout:flush()
if not ok then return tostring(failure) end
