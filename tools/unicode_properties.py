"""The tables behind `\\p{...}`. A property is kept as its differences from a base, which are few."""

import re
from collections import Counter
from collections.abc import Iterator

from javascript import members

CATEGORIES = "Cc Cf Cn Co Cs Ll Lm Lo Lt Lu Mc Me Mn Nd Nl No Pc Pd Pe Pf Pi Po Ps Sc Sk Sm So Zl Zp Zs"
CATEGORY_LETTERS = dict(zip(CATEGORIES.split(), "abcdefghijklmnopqrstuvwxyzABCD", strict=True))

# Each with its other names.
BINARY_PROPERTIES = """
ASCII ASCII_Hex_Digit,AHex Alphabetic,Alpha Any Assigned Bidi_Control,Bidi_C Bidi_Mirrored,Bidi_M Case_Ignorable,CI
Cased Changes_When_Casefolded,CWCF Changes_When_Casemapped,CWCM Changes_When_Lowercased,CWL
Changes_When_NFKC_Casefolded,CWKCF Changes_When_Titlecased,CWT Changes_When_Uppercased,CWU Dash
Default_Ignorable_Code_Point,DI Deprecated,Dep Diacritic,Dia Emoji Emoji_Component,EComp Emoji_Modifier,EMod
Emoji_Modifier_Base,EBase Emoji_Presentation,EPres Extended_Pictographic,ExtPict Extender,Ext Grapheme_Base,Gr_Base
Grapheme_Extend,Gr_Ext Hex_Digit,Hex IDS_Binary_Operator,IDSB IDS_Trinary_Operator,IDST ID_Continue,IDC ID_Start,IDS
Ideographic,Ideo Join_Control,Join_C Logical_Order_Exception,LOE Lowercase,Lower Math Noncharacter_Code_Point,NChar
Pattern_Syntax,Pat_Syn Pattern_White_Space,Pat_WS Quotation_Mark,QMark Radical Regional_Indicator,RI
Sentence_Terminal,STerm Soft_Dotted,SD Terminal_Punctuation,Term Unified_Ideograph,UIdeo Uppercase,Upper
Variation_Selector,VS White_Space,WSpace,space XID_Continue,XIDC XID_Start,XIDS
"""
SCRIPTS = """
Adlam,Adlm Ahom Anatolian_Hieroglyphs,Hluw Arabic,Arab Armenian,Armn Avestan,Avst Balinese,Bali Bamum,Bamu
Bassa_Vah,Bass Batak,Batk Bengali,Beng Beria_Erfe,Berf Bhaiksuki,Bhks Bopomofo,Bopo Brahmi,Brah Braille,Brai
Buginese,Bugi Buhid,Buhd Canadian_Aboriginal,Cans Carian,Cari Caucasian_Albanian,Aghb Chakma,Cakm Cham Cherokee,Cher
Chorasmian,Chrs Common,Zyyy Coptic,Copt,Qaac Cuneiform,Xsux Cypriot,Cprt Cypro_Minoan,Cpmn Cyrillic,Cyrl Deseret,Dsrt
Devanagari,Deva Dives_Akuru,Diak Dogra,Dogr Duployan,Dupl Egyptian_Hieroglyphs,Egyp Elbasan,Elba Elymaic,Elym
Ethiopic,Ethi Garay,Gara Georgian,Geor Glagolitic,Glag Gothic,Goth Grantha,Gran Greek,Grek Gujarati,Gujr
Gunjala_Gondi,Gong Gurmukhi,Guru Gurung_Khema,Gukh Han,Hani Hangul,Hang Hanifi_Rohingya,Rohg Hanunoo,Hano Hatran,Hatr
Hebrew,Hebr Hiragana,Hira Imperial_Aramaic,Armi Inherited,Zinh,Qaai Inscriptional_Pahlavi,Phli
Inscriptional_Parthian,Prti Javanese,Java Kaithi,Kthi Kannada,Knda Katakana,Kana Kawi Kayah_Li,Kali Kharoshthi,Khar
Khitan_Small_Script,Kits Khmer,Khmr Khojki,Khoj Khudawadi,Sind Kirat_Rai,Krai Lao,Laoo Latin,Latn Lepcha,Lepc
Limbu,Limb Linear_A,Lina Linear_B,Linb Lisu Lycian,Lyci Lydian,Lydi Mahajani,Mahj Makasar,Maka Malayalam,Mlym
Mandaic,Mand Manichaean,Mani Marchen,Marc Masaram_Gondi,Gonm Medefaidrin,Medf Meetei_Mayek,Mtei Mende_Kikakui,Mend
Meroitic_Cursive,Merc Meroitic_Hieroglyphs,Mero Miao,Plrd Modi Mongolian,Mong Mro,Mroo Multani,Mult Myanmar,Mymr
Nabataean,Nbat Nag_Mundari,Nagm Nandinagari,Nand New_Tai_Lue,Talu Newa Nko,Nkoo Nushu,Nshu Nyiakeng_Puachue_Hmong,Hmnp
Ogham,Ogam Ol_Chiki,Olck Ol_Onal,Onao Old_Hungarian,Hung Old_Italic,Ital Old_North_Arabian,Narb Old_Permic,Perm
Old_Persian,Xpeo Old_Sogdian,Sogo Old_South_Arabian,Sarb Old_Turkic,Orkh Old_Uyghur,Ougr Oriya,Orya Osage,Osge
Osmanya,Osma Pahawh_Hmong,Hmng Palmyrene,Palm Pau_Cin_Hau,Pauc Phags_Pa,Phag Phoenician,Phnx Psalter_Pahlavi,Phlp
Rejang,Rjng Runic,Runr Samaritan,Samr Saurashtra,Saur Sharada,Shrd Shavian,Shaw Siddham,Sidd Sidetic,Sidt
SignWriting,Sgnw Sinhala,Sinh Sogdian,Sogd Sora_Sompeng,Sora Soyombo,Soyo Sundanese,Sund Sunuwar,Sunu
Syloti_Nagri,Sylo Syriac,Syrc Tagalog,Tglg Tagbanwa,Tagb Tai_Le,Tale Tai_Tham,Lana Tai_Viet,Tavt Tai_Yo,Tayo
Takri,Takr Tamil,Taml Tangsa,Tnsa Tangut,Tang Telugu,Telu Thaana,Thaa Thai Tibetan,Tibt Tifinagh,Tfng Tirhuta,Tirh
Todhri,Todr Tolong_Siki,Tols Toto Tulu_Tigalari,Tutg Ugaritic,Ugar Unknown,Zzzz Vai,Vaii Vithkuqi,Vith Wancho,Wcho
Warang_Citi,Wara Yezidi,Yezi Yi,Yiii Zanabazar_Square,Zanb
"""


def runs(letters: str) -> str:
    """Each run of one letter: its length, unless that is 1, and the letter."""
    return "".join(run(len(found[0]), found[1]) for found in re.finditer(r"(.)\1*", letters))


def run(length: int, letter: str) -> str:
    return letter if length == 1 else f"{length}{letter}"


def categories() -> str:
    """The letter of each code point's general category."""
    letters = list(CATEGORY_LETTERS.values())
    return "".join(letters[bits.index("1")] for bits in zip(*map(members, CATEGORY_LETTERS), strict=True))


def differences(wanted: str, base: str) -> str:
    """Runs that are in the property (i), out of it (x), or as in the base (o). Each reaches as far as it can."""
    agreement = "".join("1" if one == other else "0" for one, other in zip(wanted, base, strict=True))
    stops = {"o": (agreement + "0", "0"), "i": (wanted + "0", "0"), "x": (wanted + "1", "1")}
    found, start = "", 0
    while start < len(wanted):
        ends = {letter: bits.index(stop, start) for letter, (bits, stop) in stops.items()}
        letter = max(ends, key=ends.__getitem__)
        found, start = found + run(ends[letter] - start, letter), ends[letter]
    return found


def binary_properties(category_of: str) -> Iterator[str]:
    """Each property's base is the categories that lie mostly within it, if that makes it shorter."""
    sizes = Counter(category_of)
    for names in BINARY_PROPERTIES.split():
        wanted = members(names.split(",")[0])
        inside = Counter(letter for letter, bit in zip(category_of, wanted, strict=True) if bit == "1")
        forms = []
        for letters in ("", "".join(letter for letter in sorted(sizes) if 2 * inside[letter] > sizes[letter])):
            base = category_of.translate({ord(letter): str(int(letter in letters)) for letter in sizes})
            forms.append(f",{names},:{letters}:{differences(wanted, base)};")
        yield min(forms, key=len)


def scripts() -> Iterator[str]:
    count = 0
    for names in SCRIPTS.split():
        own, extended = (members(f"{kind}={names.split(',')[0]}") for kind in ("sc", "scx"))
        count += own.count("1")
        yield f",{names},:{differences(own, '0' * len(own))}:{differences(extended, own)};"
    if count != len(own):
        raise SystemExit("node knows a script that SCRIPTS lacks")
