"""Large profiles for the benchmark, made from testdata/. Durations and kernel names are made up."""

from collections.abc import Callable
from pathlib import Path

from .kinds import graphs, hlo, host_events, hosts, kernels, launches, runs

# Each writes a folder, and grows in proportion to its scale.
WORKLOADS: dict[str, Callable[[Path, int], None]] = {
    "host-events": host_events,
    "launches": launches,
    "kernels": kernels,
    "hlo": hlo,
    "graphs": graphs,
    "hosts": hosts,
    "runs": runs,
}
