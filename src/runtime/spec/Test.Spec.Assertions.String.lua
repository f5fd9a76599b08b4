local splitPairs = moonegg.import("utf8").splitPairs

-- @opaque @total
local function startsWith(prefix, text)
  prefix = splitPairs(prefix)
  return string.sub(splitPairs(text), 1, #prefix) == prefix
end

-- @opaque @total
local function endsWith(suffix, text)
  suffix = splitPairs(suffix)
  return suffix == "" or string.sub(splitPairs(text), -#suffix) == suffix
end

return {
  _startsWith = function(prefix) return function(text) return startsWith(prefix, text) end end,
  _endsWith = function(suffix) return function(text) return endsWith(suffix, text) end end,
}
