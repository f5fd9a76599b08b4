"""The tables behind `localeCompare`, found by comparing texts.

A character is ignored, an accent, a letter, or stands for several of those. Here a letter is anything that counts at
the first level, punctuation too, and its forms are the characters that differ from it only at the third.
"""

import bisect
import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from javascript import Strength, compare, members

# Latin to Arabic, punctuation and symbols, kana, ligatures, variation selectors, full-width forms and emoji.
BLOCKS = [
    (0, 0x344),  # That one is two accents.
    (0x345, 0x700),
    (0x1E00, 0x2400),
    (0x2500, 0x27C0),
    (0x3000, 0x3100),
    (0xFB00, 0xFB07),
    (0xFE00, 0xFE10),
    (0xFEFF, 0xFF5F),
    (0x1F300, 0x1FB00),
]
GREATEST = "\uffff"
# Keeps the characters beside it from counting as one.
JOINER = "\N{COMBINING GRAPHEME JOINER}"
LONGEST_EXPANSION = 4


@dataclass
class Collation:
    ignored: list[str] = field(default_factory=list)
    # Each in order, in groups that are equal.
    accents: list[list[str]] = field(default_factory=list)
    letters: list[list[list[str]]] = field(default_factory=list)
    expansions: dict[str, str] = field(default_factory=dict)

    def add(self, character: str) -> None:
        """Characters come in their order."""
        last = self.letters[-1][0][0] if self.letters else ""
        if compare(character, "") == 0:
            self.ignored.append(character)
        elif compare(character, "", "base") == 0:
            add_to_groups(self.accents, character, "accent")
        elif compare(character, last, "accent") == 0:
            add_to_groups(self.letters[-1], character, "variant")
        elif last and compare(character, last + JOINER + GREATEST, "base") < 0:
            self.expansions[character] = ""
        else:
            self.letters.append([[character]])

    def expand(self, character: str) -> str:
        """The greatest text that does not sort after it, found level by level."""
        plain = [forms[0][0] for forms in self.letters]
        accents = [group[0] for group in self.accents]

        def greatest(before: str, options: Sequence[str], after: str, strength: Strength) -> str:
            def order(option: str) -> int:
                return compare(JOINER.join(before + option + after), character, strength)

            count = bisect.bisect(options, 0, key=order)
            return options[count - 1] if count else ""

        def extended(before: str, options: Sequence[str], after: str, strength: Strength) -> str:
            for _ in range(LONGEST_EXPANSION):
                before += greatest(before, options, after, strength)
            return before

        letters, text = extended("", plain, "", "base"), ""
        for index, letter in enumerate(letters):
            text = extended(text + letter, accents, letters[index + 1 :], "accent")
        if compare(JOINER.join(text), character, "accent") != 0:
            return text
        for index, letter in enumerate(text):
            if letter in plain:
                forms = [group[0] for group in self.letters[plain.index(letter)]]
                before, after = text[:index], text[index + 1 :]
                text = before + (greatest(before, forms, after, "variant") or letter) + after
        return text

    def tell_apart(self, earlier: str, later: str) -> None:
        """Some characters have an accent that no character is, so their expansions may have come out alike."""
        first, second = (JOINER.join(self.expansions[each]) for each in (earlier, later))
        if compare(earlier, later) == 0 or compare(first, second) < 0:
            return
        text = self.expansions[earlier]
        if compare(earlier, later, "accent") < 0:
            self.expansions[later] = text + self.accents[0][0]
        else:
            self.expansions[later] = text.upper()


def add_to_groups(groups: list[list[str]], character: str, strength: Strength) -> None:
    if groups and compare(character, groups[-1][0], strength) == 0:
        groups[-1].append(character)
    else:
        groups.append([character])


def collation() -> Collation:
    codes = itertools.chain.from_iterable(itertools.starmap(range, BLOCKS))
    characters = [chr(code) for code in codes if members("Assigned")[code] == "1"]
    found = Collation()
    for character in sorted(characters, key=functools.cmp_to_key(compare)):
        found.add(character)
    found.expansions = {character: found.expand(character) for character in found.expansions}
    for earlier, later in itertools.pairwise(list(found.expansions)):
        found.tell_apart(earlier, later)
    return found


def order(found: Collation) -> Iterator[str]:
    """Each character after the sign for how it differs from the one before, as a distance from that one."""

    def signed(groups: list[list[str]], first: str, later: str) -> Iterator[tuple[str, str]]:
        for index, group in enumerate(groups):
            yield from zip([later if index else first, *"=" * (len(group) - 1)], group, strict=True)

    characters = [("=", character) for character in found.ignored] + list(signed(found.accents, "a", "a"))
    characters += (entry for forms in found.letters for entry in signed(forms, "l", "f"))
    codes = [0] + [ord(character) for _, character in characters]
    steps = (f"{sign}{code - last}" for (sign, _), last, code in zip(characters, codes, codes[1:], strict=False))
    for step, repeats in itertools.groupby(steps):
        count = len(list(repeats))
        yield step if count == 1 else f"{step}*{count}"
