"""Runs behind fsspec URLs. The library works on a local copy of a run's folder, and what it changes there is
then changed in the bucket."""

from __future__ import annotations

import contextlib
import os
import posixpath
import re
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ._native import Error
from ._outcome import Job, Outcome
from ._run import search

# These three follow src/input/path.c and src/store.
_PROFILE = re.compile(r"(?!\._).*\.xplane\.(pb|riegeli)(\.(gz|zst|xz|bz2))?", re.IGNORECASE | re.DOTALL)
_SIDE_SUFFIX = ".xplane-fix"
_READ_BY_THE_STORE = re.compile(r".*op_stats.*|cache_version\.txt|.*xplane-fix.*", re.DOTALL)

_State = dict[str, tuple[int, int, int]]


@contextlib.contextmanager
def _as_error(prefix: str, kind: str) -> Iterator[None]:
    """Each file system raises exceptions of its own, with no base in common."""
    try:
        yield
    except Error:
        raise
    except Exception as error:
        raise Error(f"{prefix}: {str(error) or type(error).__name__}", kind) from error


def _is_profile(path: str) -> bool:
    return _PROFILE.fullmatch(posixpath.basename(path)) is not None


class _Place:
    """A URL on its file system."""

    def __init__(self, url: str, storage_options: dict[str, Any] | None) -> None:
        try:
            import fsspec
        except ImportError as error:
            raise Error(
                f"{url}: URLs need fsspec: pip install 'xplane-fix[s3]' (or [gcs], or [fsspec])"
            ) from error
        self.url = url.rstrip("/")
        with _as_error(url, "input"):
            self.fs, path = fsspec.core.url_to_fs(url, **(storage_options or {}))
            self.path: str = path.rstrip("/")
            # Another machine may have written since this process last looked.
            self.fs.invalidate_cache()
            self.is_file: bool = self.fs.isfile(self.path)

    def below(self) -> list[str]:
        """The profiles that a search would find, by their paths from here, and in its order."""
        with _as_error(self.url, "input"):
            names = [path[len(self.path) + 1 :] for path in self.fs.find(self.path) if _is_profile(path)]
            if not names:
                # `find` takes a bucket that is missing or forbidden for an empty one.
                self.fs.ls(self.path)
        skipped = re.compile(rf"(^|/)([^/]*{re.escape(_SIDE_SUFFIX)}|__MACOSX|\.git|\.\.?|)/")
        names = [name for name in names if not skipped.search(name)]
        if not names:
            raise Error(
                f"{self.url}: no profile (*.xplane.pb or *.xplane.riegeli) in this folder or below it"
            )
        return sorted(names, key=lambda name: (os.fsencode(name).split(b"/")[:-1], name))

    def mirror(self, scratch: str, path: str) -> str:
        """Where a path's copy lies. Its folders are kept, since plugins/profile among them has a meaning."""
        parts = [part for part in path.split("/") if part]
        if ".." in parts:
            raise Error(f"{self.url}: the path {path} leads upward")
        return os.path.join(scratch, *parts)

    def download(self, scratch: str, path: str, *, only_name: bool = False) -> None:
        copy = self.mirror(scratch, path)
        with _as_error(f"{self.url}: cannot fetch {posixpath.basename(path)}", "input"):
            os.makedirs(os.path.dirname(copy), exist_ok=True)
            if only_name:
                open(copy, "wb").close()
            else:
                self.fs.get_file(path, copy)


def fetch(url: str, scratch: str, storage_options: dict[str, Any] | None) -> str:
    """Copies a file, or the profiles of a tree, under `scratch`, and gives the copy's path."""
    place = _Place(url, storage_options)
    for path in [place.path] if place.is_file else [f"{place.path}/{name}" for name in place.below()]:
        place.download(scratch, path)
    return place.mirror(scratch, place.path)


def list_runs(url: str, storage_options: dict[str, Any] | None) -> list[str]:
    """A URL for each run."""
    place = _Place(url, storage_options)
    if not place.is_file:
        folders = dict.fromkeys(posixpath.dirname(name) for name in place.below())
        return [f"{place.url}/{folder}".rstrip("/") for folder in folders]
    stands_for_its_run = _is_profile(place.path) and place.path.split("/")[-4:-2] == ["plugins", "profile"]
    return [posixpath.dirname(place.url) if stands_for_its_run else place.url]


def _is_beside(folder: str, file: str) -> bool:
    """Whether the library may have made a folder of this name for a file that was named."""
    stem = folder.removesuffix(_SIDE_SUFFIX)
    return stem != folder and posixpath.basename(file).startswith(stem)


def _stage(place: _Place, folder: str, scratch: str) -> None:
    """Of the files that the library does not read, only the names matter."""
    with _as_error(place.url, "input"):
        entries = place.fs.ls(folder, detail=True)
        for entry in entries:
            path = entry["name"].rstrip("/")
            name = posixpath.basename(path)
            if entry["type"] != "directory" and path != folder:
                is_input = path == place.path if place.is_file else _is_profile(name)
                place.download(scratch, path, only_name=not (is_input or _READ_BY_THE_STORE.fullmatch(name)))
            elif place.is_file and _is_beside(name, place.path):
                for inner in place.fs.find(path):
                    place.download(scratch, inner)


def _state(folder: str) -> _State:
    state = {}
    for parent, _, names in os.walk(folder):
        for name in names:
            path = os.path.join(parent, name)
            about = os.lstat(path)
            state[os.path.relpath(path, folder)] = (about.st_ino, about.st_size, about.st_mtime_ns)
    return state


def _put(place: _Place, copy: str, path: str) -> None:
    """An object store shows an object only once it is whole. A file system needs a rename for that."""
    protocols = {place.fs.protocol} if isinstance(place.fs.protocol, str) else set(place.fs.protocol)
    if protocols & {"s3", "gs", "gcs", "az", "abfs"}:
        place.fs.put_file(copy, path)
        return
    folder, name = posixpath.split(path)
    place.fs.makedirs(folder, exist_ok=True)
    place.fs.put_file(copy, f"{folder}/.{name}.part")
    place.fs.mv(f"{folder}/.{name}.part", path)


def _publish(place: _Place, folder: str, copy: str, before: _State, outcomes: list[Outcome]) -> None:
    """Repeats the library's changes in its order, so that a kill leaves what a kill there would have left."""
    after = _state(copy)
    order = [name for outcome in outcomes for name in (*outcome.removed, *outcome.written)]
    rank = {name: index for index, name in enumerate(order)}
    changed = [name for name in before.keys() | after.keys() if before.get(name) != after.get(name)]
    for name in sorted(changed, key=lambda name: (rank.get(os.path.basename(name), -1), name)):
        with _as_error(f"{place.url}: cannot {'write' if name in after else 'remove'} {name}", "output"):
            if name in after:
                _put(place, os.path.join(copy, name), f"{folder}/{name}")
            else:
                place.fs.rm_file(f"{folder}/{name}")


def _perform(job: Job, url: str, scratch: str) -> list[Outcome]:
    place = _Place(url, job.options.get("storage_options"))
    folder = posixpath.dirname(place.path) if place.is_file else place.path
    folder_url = posixpath.dirname(place.url) if place.is_file else place.url
    copy = place.mirror(scratch, folder)
    _stage(place, folder, scratch)
    before = _state(copy)
    runs = search([place.mirror(scratch, place.path)], job.c_options())
    outcomes = [job.perform(run, lambda text: text.replace(copy, folder_url)) for run in runs]
    _publish(place, folder, copy, before, [outcome for outcome in outcomes if not outcome.error])
    # The command would open the copy, which is about to go.
    return [
        replace(o, command=None, address=None, text=o.text.partition("Open it in XProf:")[0])
        for o in outcomes
    ]


def perform(job: Job, url: str) -> list[Outcome]:
    """The job on the run at a URL from `list_runs`, or on each run of an archive."""
    try:
        with _as_error(url, "output"), tempfile.TemporaryDirectory(prefix="xplane-fix-") as scratch:
            return _perform(job, url, os.path.realpath(scratch))
    except Error as error:
        return [job.failure(url, error)]
