"""What XProf's pages show, as one value for each place, so that two servings of a run can be compared."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from .xprof import XProfServer, table_rows

PAGES = (
    "overview_page",
    "input_pipeline_analyzer",
    "framework_op_stats",
    "kernel_stats",
    "hlo_stats",
    "op_profile",
    "roofline_model",
    "pod_viewer",
)

# The columns that say what a row is about. Tables without any are compared row by row.
_NAMING = (
    *("operation", "hlo_op_name", "opName", "message", "program_id", "hlo_module_id", "host_or_device"),
    *("step", "include_infeed_outfeed", "block_dim", "grid_dim", "registers_per_thread", "shmem_bytes"),
)
MARK = re.compile(r" \[Tensor Cores: [^\[\]]*\]$")


class Place(NamedTuple):
    page: str
    table: str
    row: tuple[Any, ...]  # starts with the op's or kernel's name; empty for what belongs to the whole table
    column: str


Cells = Iterator[tuple[tuple[Any, ...], str, Any]]


def _table_cells(table: Any) -> Cells:
    yield (), "columns", [column["id"] for column in table.get("cols", [])]
    for name, value in table.get("p", {}).items():
        yield (), name, value
    rows = table_rows(table) if table.get("cols") else []
    seen: Counter[tuple[Any, ...]] = Counter()
    for row in sorted(rows, key=lambda row: (-row.get("total_duration_us", 0), -row.get("occurrences", 0))):
        key = tuple(row[column] for column in _NAMING if column in row)
        if "kernel_name" in row:
            key = (MARK.sub("", row["kernel_name"]), row["op_name"], *key)
        seen[key] += 1
        for column, value in row.items():
            if not _follows_the_order(column):
                yield (*key, seen[key]), column, value
    # Rows of equal time come in any order.
    for column in filter(_follows_the_order, rows[0] if rows else []):
        yield (), column, sorted(row[column] for row in rows)


def _follows_the_order(column: str) -> bool:
    return column == "rank" or "cumulative" in column.lower()


def _leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _leaves(item, f"{path}.{name}" if path else name)
    elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
        yield from _leaves(dict(enumerate(value)), path)
    else:
        yield path, value


def _tree_cells(node: Any, above: tuple[str, ...] = ()) -> Cells:
    # A group of equal ops takes its name and text from whichever of them comes first.
    name, others = node.get("name", ""), ["children", "name"]
    if name.endswith(" and its duplicate(s)"):
        name = min(child["name"] for child in node["children"]) + "..."
        others.append("xla")
    for column, value in _leaves({key: item for key, item in node.items() if key not in others}):
        yield (name, *above), column, value
    for child in node.get("children", []):
        yield from _tree_cells(child, (name, *above))


def _parts(page: str, data: Any) -> Iterator[tuple[str, Cells]]:
    if page == "op_profile":
        for name, part in data.items():
            yield name, _tree_cells(part) if isinstance(part, dict) else iter([((), name, part)])
    elif page == "pod_viewer":
        # The server numbers hosts in the order in which it happens to find them.
        for step in data.get("podStatsSequence", {}).get("podStatsMap", []):
            step["podStatsPerCore"] = {core["hostName"]: core for core in step["podStatsPerCore"].values()}
        yield "", (((), column, value) for column, value in _leaves(data))
    else:
        for index, table in enumerate(data if isinstance(data, list) else [data]):
            yield str(index), _table_cells(table)


def shown(server: XProfServer, run: str) -> dict[Place, Any]:
    """The Overview is asked first, since the first page decides which steps XProf's own cache keeps."""
    return {
        Place(page, table, row, column): value
        for page in PAGES
        for table, cells in _parts(page, server.page(page, run))
        for row, column, value in cells
    }


def same(a: Any, b: Any) -> bool:
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(same, a, b))
    if isinstance(a, int | float) and isinstance(b, int | float):
        return math.isclose(a, b, rel_tol=1e-5, abs_tol=1e-9)
    return bool(a == b)
