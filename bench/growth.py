"""Measures how compile time and memory grow when a generated project grows tenfold, in each direction.

The output of every build is run on the three VMs. The larger `modules` project has 2,000 modules and 50,000
reachable bindings.
"""

import argparse
import sys
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

import common

SMALLER = {"bindings": 2000, "modules": 200, "chain": 500, "variables": 500, "cases": 500}


@dataclass(frozen=True)
class Result:
    direction: str
    size: int
    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    stage_milliseconds: dict[str, float]


def measure(options: argparse.Namespace, direction: str, size: int) -> Result:
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch)
        # A process of its own, because a child's peak memory counts its parent's.
        expected = common.run([sys.executable, common.ROOT / "bench/generate.py", project, direction, str(size)])
        best = common.fastest([common.run([options.binary, "--timings"], project) for _ in range(options.runs)])
        for vm in common.VMS:
            if common.run([vm, "main.lua"], project).stdout != expected.stdout:
                sys.exit(f"{direction} {size} prints a wrong result on {vm}")
    stages = common.stage_milliseconds(best)
    return Result(direction, size, best.seconds, best.cpu_seconds, best.peak_megabytes, stages)


def row(small: Result, large: Result) -> list[str]:
    return [
        small.direction,
        f"{small.size} to {large.size}",
        f"{small.seconds * 1e3:.0f} to {large.seconds * 1e3:.0f}",
        f"{large.seconds / small.seconds:.1f}",
        f"{small.peak_megabytes:.0f} to {large.peak_megabytes:.0f}",
        f"{large.peak_megabytes / small.peak_megabytes:.1f}",
        *(f"{time:.0f}" for time in large.stage_milliseconds.values()),
    ]


def main() -> None:
    parser = common.parser(__doc__)
    parser.add_argument("--direction", action="append", choices=SMALLER, help="repeatable [default: all]")
    parser.add_argument("--scale", type=float, default=1, help="multiply every size by this")
    options = parser.parse_args()
    options.binary = common.compiler(options.binary)

    pairs = []
    for direction in options.direction or SMALLER:
        size = max(1, round(SMALLER[direction] * options.scale))
        pairs.append((measure(options, direction, size), measure(options, direction, 10 * size)))
    titles = ["direction", "size", "ms", "time ratio", "peak MB", "memory ratio", *pairs[0][1].stage_milliseconds]
    common.print_table(titles, [row(*pair) for pair in pairs])
    common.write_json(options.json, [asdict(result) for pair in pairs for result in pair])


if __name__ == "__main__":
    main()
