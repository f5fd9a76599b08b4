"""Asks node what JavaScript makes of a text."""

import functools
import json
import subprocess
import sys
from typing import Any, Literal

CHARACTERS = [chr(code) for code in range(sys.maxunicode + 1)]

# Each line of input is the source of a function and its arguments, and each line of output a result.
SERVER = """
const characters = Array.from({ length: 0x110000 }, (_, code) => String.fromCodePoint(code));
const collators = {}, functions = {};
require("readline").createInterface({ input: process.stdin }).on("line", line => {
  const [source, ...operands] = JSON.parse(line);
  console.log(JSON.stringify((functions[source] ??= eval(source))(...operands)));
});
"""

Strength = Literal["base", "accent", "variant"]


@functools.cache
def node() -> subprocess.Popen[str]:
    return subprocess.Popen(["node", "-e", SERVER], stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")


def call(function: str, *operands: str) -> Any:
    requests, replies = node().stdin, node().stdout
    assert requests and replies
    print(json.dumps([function, *operands]), file=requests, flush=True)
    return json.loads(replies.readline())


def unicode_version() -> str:
    return str(call("() => process.versions.unicode"))


@functools.cache
def members(name: str) -> str:
    """For each code point, "1" if it has the property, and otherwise "0"."""
    test = "(source, test = RegExp(source, 'u')) => characters.map(each => +test.test(each)).join('')"
    return str(call(test, f"\\p{{{name}}}"))


def mapped(method: str) -> list[str]:
    """What a method of strings gives for each code point."""
    return list(call("method => characters.map(each => each[method]())", method))


def compare(left: str, right: str, strength: Strength = "variant") -> int:
    """`localeCompare` in the default order, which English leaves as it is."""
    source = "(a, b, sensitivity) => (collators[sensitivity] ??= Intl.Collator('en', { sensitivity })).compare(a, b)"
    return int(call(source, left, right, strength))
