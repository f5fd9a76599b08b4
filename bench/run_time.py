"""Times each Bench.* and Work.* program beside its twin, which is written directly in Lua.

Each program is built as a module, for the target of each VM, and must give its checksum. The builds and the
twin run in turns, each time in a fresh process, and the least CPU time of `run` counts.

    python3 bench/run_time.py                                  # everything
    python3 bench/run_time.py Fib Queens --vm luajit --config default --runs 2
"""

import argparse
import csv
import re
import shlex
import sys
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import geometric_mean

import chart
import common

TWIN = "twin"
CONFIGURATIONS = {"default": "", "native": "--int native", "O0": "-O0"}
TARGETS = {"lua5.1": "portable", "luajit": "luajit", "lua5.4": "lua54"}
# These build a program and then run it, which their twins do not, so they have a mean of their own.
APART = {"Bench.FreeDsl", "Work.Parsing", "Work.RunEffects"}
# Allocation is measured with the collector stopped, on this fraction of the argument.
ALLOCATION_SHARE = 20
# A run that takes longer than this many seconds is steady enough to be timed once.
LONG_RUN = 3.0


@dataclass(frozen=True)
class Program:
    name: str
    argument: int
    checksum: int


@dataclass
class Result:
    program: str
    vm: str
    configuration: str
    size_bytes: int
    seconds: float = float("inf")
    over_twin: float = 1.0
    allocated_bytes: float = 0.0
    # These three are LuaJIT's.
    trace_aborts: int | None = None
    blacklisted_loops: int | None = None
    blacklisted_functions: int | None = None


def programs(patterns: list[str]) -> list[Program]:
    with (common.CORPUS / "bench.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    every = [Program(row["module"], int(row["n"]), int(row["checksum"])) for row in rows]
    return [program for program in every if re.search("|".join(patterns), program.name)]


def build(options: argparse.Namespace, program: Program, vm: str, configuration: str, file: Path) -> Path:
    flags = shlex.split(CONFIGURATIONS.get(configuration, configuration))
    paths = ["--ps-output", options.corefn, "--lua-output-file", file]
    # Run from beside the sources, but not in the project, where a build would record its flags for spago.
    common.run([options.binary, "-e", program.name, *paths, "--target", TARGETS[vm], *flags], file.parent)
    return file


def probe(vm: str, mode: str, file: Path, argument: int, checksum: int | None) -> list[float]:
    output = common.run([vm, common.ROOT / "bench/measure.lua", mode, file, str(argument)]).stdout
    result, *figures = map(float, output.split())
    if checksum is not None and result != checksum:
        sys.exit(f"{file.name} gives {result:.0f} on {vm}, and not {checksum}")
    return figures


def measure(options: argparse.Namespace, program: Program, vm: str, folder: Path) -> list[Result]:
    files = {TWIN: common.CORPUS / f"direct/{program.name}.lua"}
    for index, configuration in enumerate(options.config):
        files[configuration] = build(options, program, vm, configuration, folder / f"{program.name}.{index}.{vm}.lua")
    results = [Result(program.name, vm, configuration, file.stat().st_size) for configuration, file in files.items()]

    for turn in range(options.runs):
        for result in results:
            if turn == 0 or result.seconds < LONG_RUN:
                [seconds] = probe(vm, "time", files[result.configuration], program.argument, program.checksum)
                result.seconds = min(result.seconds, seconds)
    for result in results:
        file = files[result.configuration]
        result.over_twin = result.seconds / results[0].seconds
        [result.allocated_bytes] = probe(vm, "allocation", file, program.argument // ALLOCATION_SHARE, None)
        if vm == "luajit":
            figures = map(int, probe(vm, "traces", file, program.argument, program.checksum))
            result.trace_aborts, result.blacklisted_loops, result.blacklisted_functions = figures
    return results


def report(vm: str, configurations: list[str], results: list[Result]) -> None:
    """The time of each configuration over the twin's, and the other figures of the first."""
    found = {(result.program, result.configuration): result for result in results if result.vm == vm}
    names = list(dict.fromkeys(program for program, _ in found))
    titles = [vm, "twin ms", *configurations, "bytes", "allocated kB", "twin's kB"]
    titles += ["aborts", "blacklisted loops", "functions"] if vm == "luajit" else []
    rows = []
    for name in names:
        twin, first = found[name, TWIN], found[name, configurations[0]]
        traces = [first.trace_aborts, first.blacklisted_loops, first.blacklisted_functions]
        rows.append(
            [name, f"{twin.seconds * 1e3:.0f}"]
            + [f"{found[name, configuration].over_twin:.2f}" for configuration in configurations]
            + [str(first.size_bytes), f"{first.allocated_bytes / 1e3:.0f}", f"{twin.allocated_bytes / 1e3:.0f}"]
            + [str(figure) for figure in traces if figure is not None]
        )
    others = set(names) - APART
    groups = {f"{kind}.*": {name for name in others if name.startswith(kind)} for kind in ("Bench", "Work")}
    for label, members in (groups | {"both": others, "those apart": APART & set(names)}).items():
        if members:
            means = [geometric_mean(found[name, each].over_twin for name in members) for each in configurations]
            row = [f"mean of {label} ({len(members)})", "", *(f"{mean:.2f}" for mean in means)]
            rows.append(row + [""] * (len(titles) - len(row)))
    common.print_table(titles, rows)


def main() -> None:
    parser = common.parser(__doc__)
    common.add_corefn_option(parser)
    parser.add_argument("programs", nargs="*", help="regular expressions that choose programs [default: all]")
    parser.add_argument("--vm", action="append", choices=common.VMS, help="repeatable [default: all]")
    parser.add_argument(
        "--config",
        action="append",
        help=f"{', '.join(CONFIGURATIONS)}, or flags, as in --config='--growth 0'; repeatable [default: those three]",
    )
    parser.add_argument("--chart", type=Path, help="write an SVG chart of the first configuration to this file")
    parser.add_argument("--keep", type=Path, help="keep the generated Lua in this folder")
    options = parser.parse_args()
    options.binary = common.compiler(options.binary)
    options.config = options.config or list(CONFIGURATIONS)
    chosen = programs(options.programs)
    if not chosen:
        parser.error("no program matches")

    results: list[Result] = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / "src").exists():
            (folder / "src").symlink_to(common.CORPUS / "src")
        for vm in options.vm or common.VMS:
            results += [result for program in chosen for result in measure(options, program, vm, folder)]
            report(vm, options.config, results)
    common.write_json(options.json, [asdict(result) for result in results])
    if options.chart:
        panels: chart.Panels = {}
        for result in results:
            ratios = panels.setdefault(result.vm, {}).setdefault(result.program, {})
            ratios[result.configuration] = result.over_twin
        options.chart.write_text(chart.render(panels, options.config[0], "O0"))


if __name__ == "__main__":
    main()
