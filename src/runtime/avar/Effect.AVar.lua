-- An AVar has a `value` if it `isFilled`, a `failure` if it was killed, and queues of `puts`, `takes` and `reads`,
-- each made when it is first needed. `library` is Effect.AVar's record of constructors.

local attempt = moonegg.import("errors").attempt
local newQueue = moonegg.import("queue").newQueue
local offer = moonegg.import("shortcut").offer
local push = moonegg.import("queue").push
local remove = moonegg.import("queue").remove
local shift = moonegg.import("queue").shift
local throwLater = moonegg.import("event_loop").throwLater

local unit = moonegg.unit

-- Nothing is ever added to it.
local nobody = newQueue()

-- @opaque @total
local function new(isFilled, value)
  return {
    isFilled = isFilled, value = value, failure = false, isServing = false,
    puts = nobody, takes = nobody, reads = nobody,
  }
end

-- The callback is a function, or a fiber's wait. One's error must not keep the others from their answers.
-- @opaque
local function tell(library, callback, failed, value)
  if type(callback) == "table" then return offer.resume(callback, failed, value) end
  local succeeded, failure = attempt(callback((failed and library.left or library.right)(value)))
  if not succeeded then throwLater(failure) end
end

-- Tells the readers that were waiting, and then one taker.
-- @opaque
local function handOut(library, avar)
  local value, reads, take = avar.value, avar.reads, shift(avar.takes)
  if reads.next ~= reads then
    avar.reads = nobody
    for read in shift, reads do tell(library, read.callback, false, value) end
  end
  if take then
    avar.isFilled, avar.value = false, nil
    tell(library, take.callback, false, value)
  end
end

-- Serves whoever can be served. What their callbacks ask of the AVar waits for a later turn of this loop.
-- @opaque
local function serve(library, avar)
  if avar.isServing then return end
  avar.isServing = true
  repeat
    if avar.failure then
      for _, queue in ipairs({ "puts", "reads", "takes" }) do
        for entry in shift, avar[queue] do tell(library, entry.callback, true, avar.failure) end
      end
      break
    end
    local put = not avar.isFilled and shift(avar.puts)
    if put then avar.isFilled, avar.value = true, put.value end
    if avar.isFilled then handOut(library, avar) end
    if put then tell(library, put.callback, false, unit) end
    local waiting = avar.isFilled and avar.takes or avar.puts
  until waiting.next == waiting and not avar.failure and not put
  avar.isServing = false
end

local function doNothing() return unit end

-- Serves a fiber that need not queue. It goes on only when the running fiber stops, so nothing comes in between.
-- @opaque
local function answerAtOnce(library, avar, queueName, wait, value)
  if queueName == "puts" then
    if avar.isFilled or avar.failure then return false end
    avar.isFilled, avar.value = true, value
    if avar.takes.next ~= avar.takes or avar.reads.next ~= avar.reads then serve(library, avar) end
    offer.resume(wait, false, unit)
    return true
  end
  if not avar.isFilled or avar.reads.next ~= avar.reads then return false end
  offer.resume(wait, false, avar.value)
  if queueName == "takes" then
    avar.isFilled, avar.value = false, nil
    if avar.puts.next ~= avar.puts then serve(library, avar) end
  end
  return true
end

-- Returns the action that withdraws the request.
-- @opaque
local function request(library, avar, queueName, callback, value)
  if callback == offer.callback then
    callback = offer.wait
    if not avar.isServing and answerAtOnce(library, avar, queueName, callback, value) then return doNothing end
  end
  local queue = avar[queueName]
  if queue == nobody then
    queue = newQueue()
    avar[queueName] = queue
  end
  local entry = push(queue, callback, value)
  serve(library, avar)
  if not entry.next then return doNothing end
  return function()
    remove(entry)
    return unit
  end
end

-- @opaque
local function kill(library, failure, avar)
  if avar.failure then return end
  avar.failure, avar.isFilled, avar.value = failure, false, nil
  serve(library, avar)
end

-- @opaque
local function tryPut(library, value, avar)
  if avar.isFilled or avar.failure then return false end
  avar.isFilled, avar.value = true, value
  serve(library, avar)
  return true
end

-- @opaque
local function tryTake(library, avar)
  if not avar.isFilled then return library.nothing end
  local value = avar.value
  avar.isFilled, avar.value = false, nil
  serve(library, avar)
  return library.just(value)
end

-- @opaque
local function tryRead(library, avar)
  if avar.isFilled then return library.just(avar.value) end
  return library.nothing
end

-- @opaque
local function status(library, avar)
  if avar.failure then return library.killed(avar.failure) end
  if avar.isFilled then return library.filled(avar.value) end
  return library.empty
end

return {
  empty = function() return new(false, unit) end,
  _newVar = function(value) return function() return new(true, value) end end,
  _tryPutVar = function(library, value, avar) return function() return tryPut(library, value, avar) end end,
  _tryTakeVar = function(library, avar) return function() return tryTake(library, avar) end end,
  _tryReadVar = function(library, avar) return function() return tryRead(library, avar) end end,
  _status = function(library, avar) return function() return status(library, avar) end end,

  _killVar = function(library, failure, avar) return function()
    kill(library, failure, avar)
    return moonegg.unit
  end end,

  _putVar = function(library, value, avar, callback)
    return function() return request(library, avar, "puts", callback, value) end
  end,

  _takeVar = function(library, avar, callback)
    return function() return request(library, avar, "takes", callback, unit) end
  end,

  _readVar = function(library, avar, callback)
    return function() return request(library, avar, "reads", callback, unit) end
  end,
}
