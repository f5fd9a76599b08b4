-- Runs a program. An error that it does not catch is written with its fields and a traceback, and the status is 1.
local program, withFields = ...
-- The program may remove or replace the globals.
local stdout, stderr, exit, traceback = io.stdout, io.stderr, os.exit, debug.traceback

-- After a tail call LuaJIT would skip the frame at fault.
local succeeded, report = xpcall(program, function(failure) return (traceback(withFields(failure), 2)) end)
if not succeeded then
  pcall(stdout.flush, stdout)
  stderr:write(withFields(report), "\n")
  exit(1)
end
