"""Times whole runs of moonegg and of purs-backend-es, in turns, with no cache.

Both get a folder that holds just the entry's import closure. Install the peer outside the repository:

    npm install --prefix /tmp/peer purs-backend-es@1.4.3
    python3 bench/compile_time.py --peer /tmp/peer/node_modules/.bin/purs-backend-es
"""

import argparse
import json
import mmap
import re
import shutil
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import common

ENTRIES = [
    *("Bench.Fib", "Chain.Stack", "Chain.OpenStack", "Bench.MtlInterp"),
    *("Bench.LensUpdate", "App.CstParse", "Chain.OpenState3000"),
]


@dataclass(frozen=True)
class Result:
    entry: str
    corefn_megabytes: float
    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    stage_milliseconds: dict[str, float]
    peer_seconds: float | None
    peer_peak_megabytes: float | None


def imports(source: Path) -> Any:
    """Reads only the file's end: the rest nests too deeply for Python, and a child's peak memory counts ours."""
    key = b'"imports":'
    with source.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        return json.JSONDecoder().raw_decode(text[text.rfind(key) + len(key) :].decode())[0]


def copy_closure(corefn: Path, module: str, to: Path) -> None:
    source = corefn / module / "corefn.json"
    if source.exists() and not (to / module).exists():
        (to / module).mkdir(parents=True)
        shutil.copyfile(source, to / module / "corefn.json")
        for imported in imports(source):
            copy_closure(corefn, ".".join(imported["moduleName"]), to)


def measure(options: argparse.Namespace, entry: str, project: Path) -> Result:
    copy_closure(options.corefn, entry, project / "output")
    (project / "src").symlink_to(common.CORPUS / "src")
    ours, theirs = [], []
    for _ in range(options.runs):
        ours.append(common.run([options.binary, "--entry", f"{entry}.main", "--timings"], project))
        if options.peer:
            shutil.rmtree(project / "output-es", ignore_errors=True)
            theirs.append(common.run([options.peer, "build"], project))
    best, peer = common.fastest(ours), common.fastest(theirs) if theirs else None
    return Result(
        entry=entry,
        corefn_megabytes=sum(file.stat().st_size for file in project.glob("output/*/corefn.json")) / 1e6,
        seconds=best.seconds,
        cpu_seconds=best.cpu_seconds,
        peak_megabytes=best.peak_megabytes,
        stage_milliseconds=common.stage_milliseconds(best),
        peer_seconds=peer.seconds if peer else None,
        peer_peak_megabytes=peer.peak_megabytes if peer else None,
    )


def row(result: Result) -> list[str]:
    figures = [result.seconds * 1e3, *result.stage_milliseconds.values(), result.cpu_seconds * 1e3]
    cells = [result.entry, f"{result.corefn_megabytes:.1f}", *(f"{each:.0f}" for each in figures)]
    cells.append(f"{result.peak_megabytes:.0f}")
    if result.peer_seconds:
        cells += [f"{result.peer_seconds * 1e3:.0f}", f"{result.peer_peak_megabytes:.0f}"]
        cells.append(f"{result.peer_seconds / result.seconds:.1f}")
    return cells


def main() -> None:
    parser = common.parser(__doc__)
    common.add_corefn_option(parser)
    parser.add_argument("entries", nargs="*", help="regular expressions that choose entries [default: all]")
    parser.add_argument("--peer", type=common.absolute, help="the purs-backend-es command [default: time moonegg only]")
    options = parser.parse_args()
    options.binary = common.compiler(options.binary)
    entries = [entry for entry in ENTRIES if re.search("|".join(options.entries), entry)]
    if not entries:
        parser.error("no entry matches")

    with tempfile.TemporaryDirectory() as scratch:
        results = [measure(options, entry, Path(scratch, entry)) for entry in entries]
    titles = ["entry", "CoreFn MB", "ms", *results[0].stage_milliseconds, "CPU ms", "peak MB"]
    titles += ["peer ms", "peer MB", "times faster"] if options.peer else []
    common.print_table(titles, [row(result) for result in results])
    if speedups := [result.peer_seconds / result.seconds for result in results if result.peer_seconds]:
        print(f"{geometric_mean(speedups):.1f} times faster in geometric mean, and at least {min(speedups):.1f}")
    common.write_json(options.json, [asdict(result) for result in results])


if __name__ == "__main__":
    main()
