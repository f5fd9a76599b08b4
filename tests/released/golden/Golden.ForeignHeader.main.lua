--: Golden.ForeignHeader$taken
local Golden_ForeignHeader_taken
--: Golden.ForeignHeader$setup
do
  Golden_ForeignHeader_taken = 0
end
--: Base.Show.decimal
local function Base_Show_decimal(n) return string.format("%d", n) end
--: Base.IO.print
local function Base_IO_print(line) print(line) end
--: Golden.ForeignHeader.main
local Golden_ForeignHeader_main
do
  local v = Base_Show_decimal(100)
  Golden_ForeignHeader_main = function()
    Base_IO_print(v)
    Golden_ForeignHeader_taken = Golden_ForeignHeader_taken + 1
    Base_IO_print("got " .. "T-" .. 100 + Golden_ForeignHeader_taken - 1)
    Golden_ForeignHeader_taken = Golden_ForeignHeader_taken + 1
    Base_IO_print("got " .. "T-" .. 100 + Golden_ForeignHeader_taken - 1)
    Golden_ForeignHeader_taken = Golden_ForeignHeader_taken + 1
    return Base_IO_print(Base_Show_decimal(Golden_ForeignHeader_taken))
  end
end
--:
return Golden_ForeignHeader_main()
