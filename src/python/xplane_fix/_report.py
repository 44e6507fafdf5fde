"""The results of runs: as rows, as text, and in a notebook."""

from __future__ import annotations

import html
import json
import os
import threading
import weakref
from collections.abc import Iterable, Mapping, Sequence
from ctypes import c_int, c_void_p
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from . import _native, _run
from ._native import Options, c_view
from ._run import Path, Source

if TYPE_CHECKING:
    import pandas
    from typing_extensions import Unpack

Row = dict[str, Any]
Grouping = Literal["scope", "source", "module"]

# A handle serves one thread at a time, and diff and check use two. Rendering is quick, so all share one lock.
_RENDERING = threading.Lock()


def data_frame(rows: Sequence[Row]) -> pandas.DataFrame:
    try:
        import pandas
    except ImportError as error:
        raise ImportError("this needs pandas: pip install 'xplane-fix[pandas]'") from error
    return pandas.DataFrame(rows)


@dataclass(frozen=True)
class Comparison:
    """What `Report.diff` found: `data` as `--format json` gives it, and `text` for people."""

    data: Row
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Check(Comparison):
    """What `Report.check` found. It is true if the gate passed."""

    passed: bool

    def __bool__(self) -> bool:
        return self.passed


def _each(values: str | Iterable[str]) -> list[str]:
    return [values] if isinstance(values, str) else list(values)


class Report:
    """The results of some runs. `analyze` makes one. It needs the profiles no more, and can be pickled."""

    def __init__(self, runs: Iterable[_run.Run], options: Options) -> None:
        self._handle = c_void_p()
        _native.call("report_new", _native.c_options(options), self._handle)
        weakref.finalize(self, _native.freer("report"), self._handle)
        for run in runs:
            _native.call("report_add", self._handle, run.found())
            run.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return analyze, (self.render("json").encode(),)

    def _text(self, function: str, *arguments: object) -> str:
        with _RENDERING:
            return _native.call_for_text(f"report_{function}", self._handle, *arguments)

    @cached_property
    def runs(self) -> list[Row]:
        """The runs as the JSON report has them."""
        return list(json.loads(self.render("json"))["runs"])

    def _rows(self, table: str) -> list[Row]:
        return [{"run": run["path"], **row} for run in self.runs for row in run[table]]

    @property
    def summaries(self) -> list[Row]:
        """A row for each run. Like the three below, it has the run's path in `run`, and the JSON's keys."""
        return [{"run": run["path"], "complete": run["complete"], **run["summary"]} for run in self.runs]

    @property
    def kernels(self) -> list[Row]:
        return self._rows("kernels")

    @property
    def ops(self) -> list[Row]:
        return self._rows("ops")

    @property
    def findings(self) -> list[Row]:
        return self._rows("findings")

    def to_pandas(
        self, table: Literal["kernels", "ops", "findings", "summaries"] = "kernels"
    ) -> pandas.DataFrame:
        if table not in ("kernels", "ops", "findings", "summaries"):
            raise _native.Error(
                f"there is no table {table!r}: use kernels, ops, findings or summaries", "usage"
            )
        return data_frame(getattr(self, table))

    def render(
        self,
        format: Literal["text", "json", "csv", "html"] = "text",
        *,
        module: str | None = None,
        host: str | None = None,
        by: Grouping | None = None,
    ) -> str:
        return self._text("render", c_view(format, module=module, host=host, by=by))

    def save(self, path: Path) -> None:
        """Writes it atomically, as JSON unless the name ends in .html, .csv or .txt."""
        format = {".html": "html", ".csv": "csv", ".txt": "text"}.get(
            os.path.splitext(path)[1].lower(), "json"
        )
        data = self._text("render", c_view(format)).encode()
        _native.call("save", _native.encode(path), data, len(data))

    def explain(self, pattern: str) -> str:
        """All the evidence on the kernels and ops that match a substring, or a glob with `*`."""
        return self._text("explain", _native.encode(pattern), c_view("text"))

    def roofline(
        self,
        format: Literal["svg", "html"] = "svg",
        *,
        bandwidth: float | None = None,
        peaks: Mapping[str, float] | None = None,
    ) -> str:
        """`bandwidth` is in bytes a second, and `peaks` in FLOP/s for each math type."""
        roofs = {**(peaks or {}), **({} if bandwidth is None else {"bandwidth": bandwidth})}
        texts = _native.encode_all(f"{name}={rate}" for name, rate in roofs.items())
        return self._text("roofline", *texts, c_view(format))

    def diff(self, after: Report) -> Comparison:
        """What changed from this report's only run to that of `after`."""
        data, text = (self._text("diff", after._handle, c_view(format)) for format in ("json", "text"))
        return Comparison(json.loads(data), text)

    def check(
        self,
        *,
        min_tensor_core_share: float | None = None,
        require: str | Iterable[str] = (),
        forbid: str | Iterable[str] = (),
        forbid_finding: str | Iterable[str] = (),
        baseline: Report | None = None,
    ) -> Check:
        """The gate of `xplane-fix check`. The share is in percent."""
        rules = [] if min_tensor_core_share is None else [f"min-tensor-core-share={min_tensor_core_share}"]
        for name, values in (("require", require), ("forbid", forbid), ("forbid-finding", forbid_finding)):
            rules += (f"{name}={value}" for value in _each(values))
        passed = c_int()
        arguments = (*_native.encode_all(rules), baseline._handle if baseline else None)
        data, text = (self._text("check", *arguments, c_view(format), passed) for format in ("json", "text"))
        return Check(json.loads(data), text, bool(passed.value))

    def __str__(self) -> str:
        return self.render()

    def __repr__(self) -> str:
        return f"<xplane_fix.Report of {[run['path'] for run in self.runs]}>"

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and script away from the notebook's.
        page = html.escape(self.render("html"))
        style = "width:100%;height:720px;border:0"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'


def analyze(*sources: Source, merge: bool = False, **options: Unpack[Options]) -> Report:
    """A report on paths, URLs, saved JSON reports, the bytes of a profile, or a dict of bytes for each host.

    It writes nothing, and raises `Error` at the first source that cannot be read.
    """
    with _run.reading(sources, options, _native.MERGE if merge else 0) as runs:
        return Report(runs, options)
