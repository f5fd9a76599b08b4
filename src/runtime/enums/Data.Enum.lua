local decodeUnit = moonegg.import("utf8").decodeUnit
local encode = moonegg.import("utf8").encode

-- @cheap @range 0 255
local byte = string.byte

-- @opaque @cheap @range 0 65535
local function wideCode(c)
  return (decodeUnit(c, 1))
end

-- @opaque @cheap @surrogates
local function fromCharCode(code)
  return encode(code % 0x10000)
end

return {
  fromCharCode = fromCharCode,

  toCharCode = function(c)
    local lead = byte(c)
    if moonegg.int_lt(lead, 128) then return lead end
    return wideCode(c)
  end,
}
