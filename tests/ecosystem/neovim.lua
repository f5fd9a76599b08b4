-- Stands for Neovim: its timer is found with no setting, and nothing may wait.
-- luacheck: globals arg io os vim

local file, pending, time = arg[1], {}, 0
arg, io.popen, os.execute, os.clock = {}, nil, nil, nil

vim = {}
function vim.defer_fn(callback, delay)
  local place = #pending + 1
  while place > 1 and pending[place - 1].due > time + delay do place = place - 1 end
  table.insert(pending, place, { due = time + delay, callback = callback })
end

dofile(file)
assert(pending[1])
while pending[1] do
  local timer = table.remove(pending, 1)
  time = timer.due
  timer.callback()
end
