#!/usr/bin/env python3
"""Times the whole `xplane-fix PATH` beside XProf's conversion and beside a plain read of the same files.

Run it with the Python of scripts/test, which has XProf: .venv/bin/python scripts/benchmark.py [PATH...]
It needs GNU time. It works on links or copies, and writes nothing beside the profiles that it is given.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROFILES = "*.xplane.*"
XPROF_READS = (".xplane.pb", ".xplane.riegeli")

# Prints the seconds that the Overview of every run took, without the import.
XPROF = """
import pathlib, sys, time
from xprof.convert import raw_to_tool_data
files = sorted(pathlib.Path(sys.argv[1]).rglob("*.xplane.*"))
began = time.perf_counter()
for folder in sorted({file.parent for file in files}):
    paths = [str(file) for file in files if file.parent == folder]
    data, _ = raw_to_tool_data.xspace_to_tool_data(paths, "overview_page", {})
    assert data, folder
print(time.perf_counter() - began)
"""


@dataclass
class Cost:
    seconds: float
    megabytes: float


def run(command: list[str | Path], scratch: Path) -> tuple[Cost, str]:
    """Peak memory comes from GNU time, since a child of this process would inherit this process's peak."""
    peak = scratch / "peak"
    began = time.perf_counter()
    done = subprocess.run(["time", "-f", "%M", "-o", peak, *command], capture_output=True, text=True)
    seconds = time.perf_counter() - began
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    return Cost(seconds, int(peak.read_text()) * 1024 / 1e6), done.stdout


def fresh_copy(path: Path, scratch: Path) -> Path:
    """The profiles alone, so that neither tool finds a cache."""
    copy = scratch / "copy"
    shutil.rmtree(copy, ignore_errors=True)
    for profile in sorted(path.rglob(PROFILES)) if path.is_dir() else [path]:
        target = copy / (profile.relative_to(path) if path.is_dir() else profile.name)
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            target.hardlink_to(profile.resolve())
        except OSError:
            shutil.copyfile(profile, target)
    return copy


def files_in(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.is_file()]


def time_reading(folder: Path) -> float:
    chunk = bytearray(128 * 1024)
    began = time.perf_counter()
    for profile in files_in(folder):
        with profile.open("rb", buffering=0) as file:
            while file.readinto(chunk):
                pass
    return time.perf_counter() - began


def measure(name: str, path: Path, scratch: Path, options: argparse.Namespace) -> None:
    """Prints one row of the table."""
    copy = fresh_copy(path, scratch)
    size = sum(profile.stat().st_size for profile in files_in(copy))
    if not options.no_xprof and not all(file.name.endswith(XPROF_READS) for file in files_in(copy)):
        sys.exit(f"{path}: XProf reads only {' and '.join(XPROF_READS)}. Unpack it, or pass --no-xprof.")
    reading = statistics.median(time_reading(copy) for _ in range(options.repeat))
    costs = [run([options.program, fresh_copy(path, scratch)], scratch)[0] for _ in range(options.repeat)]
    ours = Cost(statistics.median(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))
    cells = [
        name,
        f"{size / 1e6:.0f}",
        f"{ours.seconds:.3f}",
        f"{ours.megabytes:.0f}",
        f"{ours.seconds / reading:.1f}",
    ]
    if not options.no_xprof:
        theirs, printed = run([sys.executable, "-c", XPROF, fresh_copy(path, scratch)], scratch)
        seconds = float(printed.split()[-1])
        cells += [f"{seconds:.1f}", f"{theirs.megabytes:.0f}"]
        cells += [f"{seconds / ours.seconds:.0f}", f"{theirs.megabytes / ours.megabytes:.0f}"]
    print("| " + " | ".join(cells) + " |", flush=True)


def inputs(options: argparse.Namespace, scratch: Path) -> Iterator[tuple[str, Path]]:
    yield from ((path.name, path.resolve()) for path in options.paths)
    if options.paths:
        return
    sys.path.insert(0, str(ROOT / "tests"))
    from workloads import WORKLOADS

    for name, make in WORKLOADS.items():
        for scale in options.scales if not options.only or name in options.only else []:
            folder = scratch / "made"
            shutil.rmtree(folder, ignore_errors=True)
            make(folder, scale)
            yield (name if scale == 1 else f"{name} x{scale}"), folder


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "paths", nargs="*", type=Path, help="profiles or folders; the default is to make some"
    )
    parser.add_argument("--program", type=Path, default=ROOT / "build/xplane-fix")
    parser.add_argument("--repeat", type=int, default=5, help="times that we run; the median counts")
    parser.add_argument("--no-xprof", action="store_true")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="of the default profiles")
    parser.add_argument(
        "--scales", nargs="+", type=int, default=[1], metavar="N", help="their sizes, such as 1 10"
    )
    options = parser.parse_args()
    if not shutil.which("time"):
        sys.exit("GNU time is missing: install the package `time`.")
    heads = ["profile", "MB", "seconds", "peak MB", "times a plain read"]
    heads += (
        [] if options.no_xprof else ["XProf seconds", "XProf peak MB", "times as fast", "times less memory"]
    )
    print("| " + " | ".join(heads) + " |\n|---|" + "--:|" * (len(heads) - 1))
    with tempfile.TemporaryDirectory() as scratch:
        for name, path in inputs(options, Path(scratch)):
            measure(name, path, Path(scratch), options)


if __name__ == "__main__":
    main()
