-- Wraps an integer below 2^51 to 32 bits.
return function(n) return (n + 2147483648) % 4294967296 - 2147483648 end
