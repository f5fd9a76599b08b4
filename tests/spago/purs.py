#!/usr/bin/env python3
"""Stands in for purs under spago, by copying the CoreFn of goldens/.

A module that goldens/ lacks has to be its Example.Hello with another name and another greeting.
"""

import argparse
import json
import re
from pathlib import Path

GOLDENS = Path(__file__).resolve().parents[2] / "goldens" / "output"
GREETING = "Hello from PureScript, running on Lua!"


def compile_module(source: Path, output: Path) -> None:
    text = source.read_text(encoding="utf-8")
    name = re.findall(r"^module ([\w.]+)", text, re.MULTILINE)[0]
    if (GOLDENS / name).exists():
        corefn = (GOLDENS / name / "corefn.json").read_text(encoding="utf-8")
    else:
        corefn = (GOLDENS / "Example.Hello" / "corefn.json").read_text(encoding="utf-8")
        corefn = corefn.replace('["Example","Hello"]', json.dumps(name.split(".")))
        corefn = corefn.replace(GREETING, re.findall(r'"(.*?)"', text)[0])
    (output / name).mkdir(parents=True, exist_ok=True)
    module = json.loads(corefn) | {"modulePath": str(source)}
    (output / name / "corefn.json").write_text(json.dumps(module), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--version", action="version", version="0.15.15")
    parser.add_argument("--output", type=Path, default=Path("output"))
    parser.add_argument("--codegen")
    parser.add_argument("--json-errors", action="store_true")
    parser.add_argument("command", choices=["compile"])
    parser.add_argument("globs", nargs="+")
    arguments = parser.parse_intermixed_args()
    for pattern in arguments.globs:
        for source in Path().glob(pattern):
            compile_module(source, arguments.output)
    print(json.dumps({"warnings": [], "errors": []}))


if __name__ == "__main__":
    main()
