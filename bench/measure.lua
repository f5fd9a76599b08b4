-- Measures one call of a module's `run`:  VM measure.lua MODE FILE ARGUMENT
-- It prints the result, and then the figures of the mode.
local mode, file, argument = arg[1], arg[2], tonumber(arg[3])
local run = dofile(file).run
local modes = {}

-- CPU seconds.
function modes.time()
  local start = os.clock()
  local result = run(argument)
  return result, os.clock() - start
end

-- Bytes allocated. The collector is stopped, so the caller passes a small argument.
function modes.allocation()
  collectgarbage("stop")
  local before = collectgarbage("count")
  local result = run(argument)
  return result, (collectgarbage("count") - before) * 1024
end

-- LuaJIT's aborted traces, and the loops and functions at which it gave up starting one.
function modes.traces()
  local util, names = require("jit.util"), require("jit.vmdef").bcnames
  local blacklisted_opcodes = { ILOOP = true, IFORL = true, IITERL = true, IFUNCF = true, IFUNCV = true }
  local aborts, starts = 0, {}
  jit.attach(function(event, _, func, pc)
    if event == "start" then
      starts[func] = starts[func] or {}
      starts[func][pc] = true
    elseif event == "abort" then
      aborts = aborts + 1
    end
  end, "trace")
  local result = run(argument)
  jit.off()

  local seen, loops, functions = {}, 0, 0
  for func, positions in pairs(starts) do
    for pc in pairs(positions) do
      local opcode = util.funcbc(func, pc) % 256
      local name = names:sub(opcode * 6 + 1, opcode * 6 + 6):match("%S+")
      -- The closures of one function share its bytecode.
      local place = util.funcinfo(func).loc .. ":" .. pc
      if blacklisted_opcodes[name] and not seen[place] then
        seen[place] = true
        if name:find("FUNC") then functions = functions + 1 else loops = loops + 1 end
      end
    end
  end
  return result, aborts, loops, functions
end

print(modes[mode]())
