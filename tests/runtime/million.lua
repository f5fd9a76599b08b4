-- Array, string and regex functions work on a million elements: no `unpack`, and no deep recursion.

local support = require("support")
local expect, identity, import = support.expect, support.identity, support.import

local Array = import("Data.Array", "rangeImpl replicateImpl reverse concat sliceImpl sortByImpl unconsImpl _insertAt")
local ST = import("Data.Array.ST", "thawImpl pushAllImpl unshiftAllImpl spliceImpl")
local Traversable = import("Data.Traversable", "traverseArrayImpl")
local Units = import("Data.String.CodeUnits", "toCharArray fromCharArray length")
local Points = import("Data.String.CodePoints", "_toCodePointArray _fromCodePointArray")
local Common = import("Data.String.Common", "split joinWith replaceAll toUpper")
local Regex = import("Data.String.Regex", "regexImpl test")

local million = 1000000
local xs = Array.rangeImpl(1, million)

local function outline(ys) return { #ys, ys[1], ys[#ys] } end
local function subtract(x) return function(y) return x - y end end

expect(outline(Array.sortByImpl(subtract, identity, Array.reverse(xs))), { million, 1, million })
expect(outline(Array.concat(Array.replicateImpl(million, { 7 }))), { million, 7, 7 })
expect(outline(Array.sliceImpl(1, -1, xs)), { million - 2, 2, million - 1 })
expect(Array.unconsImpl(error, function() return outline end, xs), { million - 1, 2, million })
expect(outline(Array._insertAt(identity, false, 0, 0, xs)), { million + 1, 0, million })

local buffer = ST.thawImpl(xs)
expect(ST.pushAllImpl(xs, buffer), 2 * million)
expect(outline(ST.spliceImpl(1, million, {}, buffer)), { million, 2, 1 })
expect(ST.unshiftAllImpl(xs, buffer), 2 * million)

local function pure(x) return function() return x end end
local function apply(f) return function(x) return function() return f()(x()) end end end
local function map(f) return apply(pure(f)) end
expect(outline(Traversable.traverseArrayImpl(apply)(map)(pure)(pure)(xs)()), { million, 1, million })

local text = ("aé😀,"):rep(million / 5)
expect(Units.length(text), million)
assert(Units.fromCharArray(Units.toCharArray(text)) == text)
assert(Points._fromCodePointArray(false)(Points._toCodePointArray(false)(false)(text)) == text)
assert(Common.joinWith(";")(Common.split(",")(text)) == Common.replaceAll(",")(";")(text))
assert(Common.toUpper(text) == ("AÉ😀,"):rep(million / 5))
assert(Regex.test(Regex.regexImpl(error)(identity)("^(?:a|b)*c$")(""))(("ab"):rep(million / 2) .. "c"))
