-- Regular expressions follow ECMAScript.

local support = require("support")
local expect, identity = support.expect, support.identity

local Regex = support.import("Data.String.Regex", "regexImpl _match replace split _search showRegexImpl test")

local function regex(source, flags) return Regex.regexImpl(identity)(identity)(source)(flags or "") end
local function match(source, flags, s) return Regex._match(identity)(false)(regex(source, flags))(s) end

expect(match("(a|ab)(c|bcd)$", "", "abcd"), { "abcd", "a", "bcd" })
expect(match("(?:(a)|(b))+", "", "ab"), { "ab", false, "b" })
expect(match("(a*)*b", "", "b"), { "b", false })
expect(match("a{2,3}?", "g", "aaaaa"), { "aa", "aa" })
expect(match([[(?<=(\d+)(\d+))$]], "", "1053"), { "", "1", "053" })
expect(match("(?!(a))(?=(b)).", "", "ab"), { "b", false, "b" })
expect(match([[(?<q>é)\k<q>\1]], "i", "éÉé"), { "éÉé", "é" })
expect(match([[^\w+$]], "gm", "a\nb c\r\nd"), { "a", "d" })
expect(match([[\bk\B]], "giu", "\226\132\170a k"), { "\226\132\170" })
expect(match("[^a]", "gi", "Ab\0"), { "b", "\0" })
expect(match("[%-^]+", "", "$%]^_"), { "%]^" })
expect(match([[\p{Lu}\P{L}]], "u", "éÉ😀"), { "É😀" })
expect(match("(.*).", "", "a😀"), { "a😀", "a\237\160\189" })
expect(match("(.*).", "u", "a😀"), { "a😀", "a" })
expect(match("a", "gy", "aaba"), { "a", "a" })
expect(match("a.", "s", "a\n"), { "a\n" })
expect(match("a{,", "", "a{,"), { "a{," })

expect(match([[\p{Script=Greek}+|\p{sc=Hani}]], "gu", "aβγ漢я"), { "βγ", "漢" })
expect(match([[\p{sc=Hira}+]], "u", "らーめん"), { "ら" })
expect(match([[\p{scx=Hira}+]], "u", "らーめん"), { "らーめん" })
expect(match([[\p{Extended_Pictographic}\P{Alpha}\p{ID_Start}\p{space}]], "u", "😀a 😀1Ⅷ\t"), { "😀1Ⅷ\t" })
for _, name in ipairs({ "Greek", "sc=Emoji", "gc=Emoji", "Alpha=Greek", "sc=", "" }) do
  assert(regex("\\p{" .. name .. "}", "u"):find("Invalid property name"), name)
end

local sticky = regex(".", "y")
local function nextOf(s) return Regex._match(identity)(false)(sticky)(s) end
expect({ nextOf("éb"), Regex.test(sticky)("a"), Regex._search(identity)(false)(sticky)("a") }, { { "é" }, false, 0 })
expect(Regex.replace(sticky)("-")("abc"), "a-c")
expect({ nextOf("abc"), nextOf("a"), nextOf("a") }, { { "c" }, false, { "a" } })

expect(Regex.replace(regex("(?<x>a)(b)?", "g"))("<$2$<x>$10>")("aab"), "<aa0><baa0>")
expect(Regex.replace(regex("", "gu"))("-")("a😀"), "-a-😀-")
expect(Regex.split(regex([[\s*(,)\s*|]]))("a , bc"), { "a", ",", "b", "", "c" })
expect(Regex._search(identity)(false)(regex("z"))("é😀z"), 3)
expect(Regex.showRegexImpl(regex("/[/]\n", "mg")), [[/\/[/]\n/gm]])

expect(regex("(a", "g"), "Invalid regular expression: /(a/g: Unterminated group")
expect(regex("a**"), "Invalid regular expression: /a**/: Nothing to repeat")
expect(regex([[\q]], "u"), [[Invalid regular expression: /\q/u: Invalid escape]])
