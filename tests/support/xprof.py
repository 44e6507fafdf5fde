"""The real XProf: its server on loopback, and its converter."""

import gzip
import json
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.parse
import urllib.request
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

_START_SECONDS = 120
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def free_ports(count: int) -> list[int]:
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [each.getsockname()[1] for each in sockets]
    for each in sockets:
        each.close()
    return ports


def table_rows(data: Any) -> list[dict[str, Any]]:
    """A page's chart table, or the first of several, as a dict by column id for each row."""
    table = data[0] if isinstance(data, list) else data
    columns = [column["id"] for column in table["cols"]]
    return [
        {column: (cell or {}).get("v") for column, cell in zip(columns, row["c"], strict=False)}
        for row in table.get("rows", [])
    ]


def convert(paths: Sequence[Path], page: str, **options: object) -> Any:
    """A page's data without a server. It too reads a cache beside the profiles, or leaves one."""
    from xprof.convert import raw_to_tool_data

    data, _ = raw_to_tool_data.xspace_to_tool_data([str(path) for path in paths], page, options)
    assert data is not None, f"XProf could not make {page} from {paths}"
    return json.loads(data)


class XProfServer:
    """Runs a command line such as `xprof --logdir DIR` on free ports, with this Python's `xprof`."""

    def __init__(self, command: str | Sequence[object], cwd: Path | None = None) -> None:
        words = shlex.split(command) if isinstance(command, str) else [str(word) for word in command]
        words[0] = shutil.which(words[0], path=Path(sys.executable).parent) or words[0]
        self.port, grpc_port = free_ports(2)
        words += ["--port", str(self.port), "--grpc_port", str(grpc_port)]
        environment = {key: value for key, value in os.environ.items() if not key.lower().endswith("_proxy")}
        environment |= {"XPROF_HOST": "127.0.0.1", "XPROF_WORKER_HOST": "127.0.0.1", "NO_GCE_CHECK": "true"}
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the server)
        self._process = subprocess.Popen(
            words,
            cwd=cwd,
            env=environment,
            stdout=self._log,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        try:
            self._wait_until_listening()
        except BaseException:
            self.stop()
            raise

    def _wait_until_listening(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), timeout=1):
                return
            time.sleep(0.05)
        self._log.seek(0)
        raise RuntimeError(f"XProf did not start:\n{self._log.read().decode(errors='replace')}")

    def stop(self) -> None:
        if self._process.poll() is None:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
        self._log.close()

    def __enter__(self) -> "XProfServer":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _url(self, route: str, query: dict[str, object]) -> str:
        return f"http://127.0.0.1:{self.port}/data/plugin/profile/{route}?{urllib.parse.urlencode(query)}"

    def text(self, route: str, **query: object) -> str:
        """The reply at one of the routes that XProf's pages call."""
        with _DIRECT.open(self._url(route, query), timeout=300) as reply:
            body = reply.read()
        return (gzip.decompress(body) if body.startswith(b"\x1f\x8b") else body).decode()

    def get(self, route: str, **query: object) -> Any:
        return json.loads(self.text(route, **query))

    def post(self, route: str, **query: object) -> None:
        _DIRECT.open(self._url(route, query), data=b"", timeout=300).close()

    def runs(self, **query: object) -> list[str]:
        return list(self.get("runs", **query))

    def page(self, tag: str, run: str | None = None, host: str = "ALL_HOSTS", **query: object) -> Any:
        """The data of a page: kernel_stats, framework_op_stats, hlo_stats, roofline_model, overview_page...

        Without `run`, of the only run. For a folder outside the log folder, give `session_path`.
        """
        if run is None:
            (run,) = self.runs(**query)
        return self.get("data", run=run, tag=tag, host=host, **query)

    def rows(
        self, tag: str, run: str | None = None, host: str = "ALL_HOSTS", **query: object
    ) -> list[dict[str, Any]]:
        return table_rows(self.page(tag, run, host, **query))
