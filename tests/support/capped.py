"""Runs the program with no more memory and processor time than any input has a right to."""

import subprocess
from typing import Any

from .program import Program

MEMORY_KIB, SECONDS = 2 << 20, 10


def capped(program: Program, *arguments: object) -> subprocess.CompletedProcess[Any]:
    """Past the time it dies by a signal. A busy machine does not count against it, but a deadlock does."""
    script = f'ulimit -v {MEMORY_KIB} && ulimit -t {SECONDS} && exec "$@"'
    command = ["sh", "-c", script, "sh", program.path, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, errors="replace", timeout=30 * SECONDS, check=False)
