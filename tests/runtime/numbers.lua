-- Numbers are written, read and rounded as in JavaScript.

local support = require("support")
local expect, identity, import = support.expect, support.identity, support.import

local Format = import("Data.Number.Format", "toString toFixedNative toPrecisionNative toExponentialNative")
local Number = import("Data.Number", "round ceil min max pow fromStringImpl")
local Int = import("Data.Int", "quot rem pow fromStringAsImpl toStringAs")

local minusZero, nan = -1 / math.huge, 0 / 0

for _, text in ipairs({
  "0.1", "0.30000000000000004", "100000000000000000000", "1e+21", "0.000001", "1e-7", "5e-324", "-123.456",
  "1.7976931348623157e+308", "5.684341886080802e-14", "2.9802322387695312e-8",
}) do
  expect(Format.toString(tonumber(text) + 0.0), text)
end
expect(Format.toString(minusZero), "0")

expect(Format.toFixedNative(0)(2.5), "3")
expect(Format.toFixedNative(2)(1.005), "1.00")
expect(Format.toFixedNative(1)(-99.96), "-100.0")
expect(Format.toPrecisionNative(2)(995.0), "1.0e+3")
expect(Format.toExponentialNative(2)(0.0), "0.00e+0")

expect(Number.round(0.49999999999999994), 0)
expect(Number.round(-2.5), -2)
expect(Number.ceil(-0.5), minusZero)
expect(Number.min(0.0)(minusZero), minusZero)
expect(Number.max(1.0)(nan), nan)
expect(Number.pow(1.0)(math.huge), nan)
expect(Number.fromStringImpl(" -.5e1x", identity, identity, false), -5)
expect(Number.fromStringImpl("0x10", identity, identity, false), 0)

expect(Int.quot(-7)(2), -3)
expect(Int.rem(-7)(2), -1)
expect(Int.quot(-2147483648)(-1), -2147483648)
expect(Int.pow(3)(21), 1870418611)
expect(Int.toStringAs(16)(-255), "-ff")
expect(Int.fromStringAsImpl(identity)(false)(16)("-80000000"), -2147483648)
expect(Int.fromStringAsImpl(identity)(false)(16)("80000000"), false)
