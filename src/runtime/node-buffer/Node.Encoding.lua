local encode = moonegg.import("encodings").encode

return { byteLengthImpl = function(text, encoding) return #encode(encoding, text) end }
