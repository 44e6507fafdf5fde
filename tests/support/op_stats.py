"""The OpStats in a run folder: ours, and the one that XProf would have made."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from xprof.protobuf import op_stats_pb2

from .xprof import convert


def read_op_stats(folder: Path, host: str = "ALL_HOSTS") -> Any:
    return op_stats_pb2.OpStats.FromString((folder / f"{host}.op_stats_v2.pb").read_bytes())


def xprof_op_stats(folder: Path) -> Any:
    """Converts copies of the folder's profiles."""
    with tempfile.TemporaryDirectory() as other:
        copies = [Path(shutil.copy(profile, other)) for profile in sorted(folder.glob("*.xplane.pb"))]
        convert(copies, "overview_page")
        return read_op_stats(Path(other))


def by_name(stats: Any) -> dict[str, Any]:
    """The device's op metrics."""
    return {metrics.name: metrics for metrics in stats.device_op_metrics_db.metrics_db}
