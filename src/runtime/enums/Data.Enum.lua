local ascii = moonegg.import("utf8").ascii
local encode = moonegg.import("utf8").encode

-- @opaque @cheap @surrogates @detached
local function fromCharCode(code)
  return ascii[code] or encode(code % 0x10000)
end

return {
  fromCharCode = fromCharCode,
  toCharCode = function(c) return moonegg.char_code(c) end,
}
