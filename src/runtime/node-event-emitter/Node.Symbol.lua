local symbols = {}

-- @opaque
local function symbolFor(key)
  symbols[key] = symbols[key] or { key = key }
  return symbols[key]
end

return {
  forImpl = symbolFor,
  keyForImpl = function(symbol) return symbol.key end,
  showSymbolImpl = function(symbol) return "Symbol(" .. symbol.key .. ")" end,
}
