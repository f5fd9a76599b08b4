-- Runs a program. An error that it does not catch is reported with its fields and a traceback, and the status is 1.
-- The report is appended to the file at `path`, after a line with the name of this chunk.
local program, withFields, path = ...
-- The program may remove or replace the globals.
local stdout, stderr, open, exit = io.stdout, io.stderr, io.open, os.exit
local traceback, match, chunk = debug.traceback, string.match, debug.getinfo(1, "S").short_src

-- After a tail call LuaJIT would skip the frame at fault.
local succeeded, report = xpcall(program, function(failure) return (traceback(withFields(failure), 2)) end)
if not succeeded then
  pcall(stdout.flush, stdout)
  report = withFields(report)
  -- The frames from `xpcall` on are this driver's.
  report = match(report, "^(.*)\n\t%[C%]: in %a+ 'xpcall'") or report
  local file = open(path, "ab")
  if file then
    file:write(chunk, "\n", report, "\n")
    file:close()
  else
    stderr:write(report, "\n")
  end
  exit(1)
end
