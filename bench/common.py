"""What the benchmarks share: where things are, timing a process, and printing tables."""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CORPUS = ROOT / "corpus"
VMS = ("lua5.1", "luajit", "lua5.4")


def parser(description: str | None) -> argparse.ArgumentParser:
    """The options of every benchmark."""
    options = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    options.add_argument("--binary", type=absolute, help="the compiler [default: build it with --release]")
    options.add_argument("--json", type=Path, help="write the measurements to this file")
    options.add_argument("--runs", type=int, default=5, help="keep the best of this many runs [default: 5]")
    return options


def add_corefn_option(options: argparse.ArgumentParser) -> None:
    default = os.environ.get("MOONEGG_CORPUS", str(CORPUS / "output"))
    options.add_argument("--corefn", type=absolute, default=default, help="[default: $MOONEGG_CORPUS]")


def absolute(path: str) -> Path:
    if not Path(path).exists():
        raise argparse.ArgumentTypeError(f"{path} does not exist")
    return Path(path).resolve()


def compiler(given: Path | None) -> Path:
    if given is None:
        subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT, check=True)
    return given or ROOT / "target/release/moonegg"


@dataclass(frozen=True)
class Process:
    """A finished process."""

    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    stdout: str
    stderr: str


def run(command: Sequence[str | Path], cwd: Path = CORPUS) -> Process:
    """Runs a command that has to succeed."""
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        start = time.perf_counter()
        try:
            child = subprocess.Popen(command, cwd=cwd, stdout=stdout, stderr=stderr)
        except FileNotFoundError:
            sys.exit(f"{command[0]} is not installed")
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        if child.returncode != 0:
            sys.exit(f"{' '.join(map(str, command))} ended with {child.returncode}:\n{stderr.read()}")
        cpu_seconds = usage.ru_utime + usage.ru_stime
        return Process(seconds, cpu_seconds, usage.ru_maxrss / 1024, stdout.read(), stderr.read())


def fastest(runs: Sequence[Process]) -> Process:
    return min(runs, key=lambda process: process.seconds)


def stage_milliseconds(build: Process) -> dict[str, float]:
    """What `moonegg --timings` printed."""
    timings = (line.split() for line in build.stderr.splitlines() if line.endswith(" ms"))
    return {stage: float(time) for stage, time, _ in timings}


def print_table(titles: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Prints a Markdown table whose columns line up."""
    widths = [max(4, *map(len, column)) for column in zip(titles, *rows, strict=True)]
    rule = ["-" * widths[0]] + ["-" * (width - 1) + ":" for width in widths[1:]]
    for first, *others in (titles, rule, *rows):
        cells = [first.ljust(widths[0]), *map(str.rjust, others, widths[1:])]
        print(f"| {' | '.join(cells)} |")
    print(flush=True)


def write_json(path: Path | None, results: object) -> None:
    if path is not None:
        machine = {"system": platform.platform(), "cores": os.cpu_count()}
        path.write_text(json.dumps({"machine": machine, "results": results}, indent=1) + "\n")
