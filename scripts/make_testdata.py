"""Makes the runs of testdata/ with XLA's real GPU compiler, and without a GPU.

    pip install 'jax[cuda12]==0.12.1' protobuf    # Python 3.12 or later
    python scripts/make_testdata.py [--out DIR] [RUN...]

testdata/README.md says what in them is real and what is made up.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def main() -> None:
    os.environ |= {"JAX_PLATFORMS": "cpu", "JAX_SKIP_CUDA_CONSTRAINTS_CHECK": "1"}
    sys.path.insert(0, str(ROOT / "tests"))
    from profiles.runs import RUNS

    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("runs", nargs="*", metavar="RUN", help=f"of {', '.join(RUNS)}; the default is all")
    parser.add_argument("--out", type=Path, default=ROOT / "testdata")
    arguments = parser.parse_args()
    if unknown := set(arguments.runs) - set(RUNS):
        parser.error(f"no such run: {', '.join(sorted(unknown))}")
    if len(arguments.runs) == 1:
        (name,) = arguments.runs
        print(name, file=sys.stderr)
        RUNS[name](arguments.out / name)
        return
    # XLA numbers the modules of a process, so each run gets its own, and keeps its ids whatever else is made.
    for name in arguments.runs or RUNS:
        subprocess.run([sys.executable, __file__, "--out", arguments.out, name], check=True)


if __name__ == "__main__":
    main()
