-- Strings count UTF-16 units, and may be cut between the halves of a pair.

local support = require("support")
local expect, identity, import = support.expect, support.identity, support.import

local Units = import("Data.String.CodeUnits", [[length take drop slice _charAt toCharArray fromCharArray
  _indexOf _indexOfStartingAt _lastIndexOf countPrefix]])
local Common = import("Data.String.Common", "split replace replaceAll trim toLower toUpper _localeCompare")
local Show = import("Data.Show", "showStringImpl showCharImpl")

local high, low = "\237\160\189", "\237\184\128"

-- Long strings take another path than short ones, so each case runs after both kinds of padding.
for _, padding in ipairs({ "", ("x"):rep(300), ("ü"):rep(300) }) do
  local text, base = padding .. "aé😀z", Units.length(padding)
  expect(Units.length(text), base + 5)
  expect(Units.take(base + 3)(text), padding .. "aé" .. high)
  expect(Units.drop(base + 3)(text), low .. "z")
  expect(Units.length(Units.drop(1)(text)), base + 4)
  expect(Units.slice(-3)(-1)(text), "😀")
  expect(Units._charAt(identity)(false)(base + 3)(text), low)
  expect(Units._charAt(identity)(false)(base + 5)(text), false)
  expect(Units._indexOf(identity)(false)(low)(text), base + 3)
  expect(Units._lastIndexOf(identity)(false)("z")(text), base + 4)
  expect(Units._indexOfStartingAt(identity)(false)("")(base + 6)(text), false)
  expect(Units.countPrefix(function(c) return c ~= low end)(text), base + 3)
  expect(Units.fromCharArray(Units.toCharArray(text)), text)
end

-- Bytes from a project's FFI need not be UTF-8, and come back unchanged.
expect(Units.fromCharArray(Units.toCharArray("\255a\128\226\130")), "\255a\128\226\130")

expect(Common.split("")("a😀"), { "a", high, low })
expect(Common.split(",")(""), { "" })
expect(Common.replace("b")("[$`$&$'$$$1]")("abc"), "a[abc$$1]c")
expect(Common.replaceAll("")("-")("ab"), "-a-b-")
expect(Common.replaceAll("x")("")(high .. "x" .. low), "😀")
expect(Common.trim("\239\187\191\t a b\194\160\n"), "a b")
expect(Common.toUpper("straße ǆ"), "STRASSE Ǆ")
expect(Common.toLower("ΑΣ' ΑΣ'Α Σ"), "ας' ασ'α σ")

local words = {
  "_", "—", "😀", "€", "1", "a", "A", "ä", "ab", "æ", "Æ", "af", "B", "ı", "j", "ö", "ø", "O’Brien", "Oakes", "ss",
  "ß", "z", "ω", "е", "є", "ия", "і", "йа", "カ", "が", "漢",
}
expect(Common._localeCompare("<")("=")(">")("é")("e\204\129"), "=")
for i = 2, #words do expect(Common._localeCompare("<")("=")(">")(words[i - 1])(words[i]), "<") end

expect(Show.showStringImpl("\0001\1'\"\n2"), [["\0\&1\1'\"\n2"]])
expect(Show.showCharImpl("'"), [['\'']])
