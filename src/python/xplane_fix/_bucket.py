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
_READ_BY_THE_STORE = re.compile(r".*\.op_stats.*\.pb|cache_version\.txt|xplane-fix\.record\.json", re.DOTALL)

_State = dict[str, tuple[int, int, int]]


@contextlib.contextmanager
def as_error(prefix: str, kind: str) -> Iterator[None]:
    """Each file system raises exceptions of its own, with no base in common."""
    try:
        yield
    except Error:
        raise
    except Exception as error:
        raise Error(f"{prefix}: {str(error) or type(error).__name__}", kind) from error


def is_profile(path: str) -> bool:
    return _PROFILE.fullmatch(posixpath.basename(path)) is not None


class Place:
    """A URL on its file system."""

    def __init__(self, url: str, storage_options: dict[str, Any] | None) -> None:
        try:
            import fsspec
        except ImportError as error:
            raise Error(
                f"{url}: URLs need fsspec: pip install 'xplane-fix[s3]' (or [gcs], or [fsspec])"
            ) from error
        self.url = url.rstrip("/")
        with as_error(url, "input"):
            self.fs, path = fsspec.core.url_to_fs(url, **(storage_options or {}))
            self.path: str = path.rstrip("/")
            # Another machine may have written since this process last looked.
            self.fs.invalidate_cache()
            self.is_file: bool = self.fs.isfile(self.path)

    def below(self) -> list[str]:
        """The profiles that a search would find, by their paths from here, and in its order."""
        with as_error(self.url, "input"):
            names = [path[len(self.path) + 1 :] for path in self.fs.find(self.path) if is_profile(path)]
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
        with as_error(f"{self.url}: cannot fetch {posixpath.basename(path)}", "input"):
            os.makedirs(os.path.dirname(copy), exist_ok=True)
            if only_name:
                open(copy, "wb").close()
            else:
                self.fs.get_file(path, copy)


def fetch(url: str, scratch: str, storage_options: dict[str, Any] | None) -> str:
    """Copies a file, or the profiles of a tree, under `scratch`, and gives the copy's path."""
    place = Place(url, storage_options)
    for path in [place.path] if place.is_file else [f"{place.path}/{name}" for name in place.below()]:
        place.download(scratch, path)
    return place.mirror(scratch, place.path)


def list_runs(url: str, storage_options: dict[str, Any] | None) -> list[str]:
    """A URL for each run."""
    place = Place(url, storage_options)
    if not place.is_file:
        folders = dict.fromkeys(posixpath.dirname(name) for name in place.below())
        return [f"{place.url}/{folder}".rstrip("/") for folder in folders]
    stands_for_its_run = is_profile(place.path) and place.path.split("/")[-4:-2] == ["plugins", "profile"]
    return [posixpath.dirname(place.url) if stands_for_its_run else place.url]


def _stage(place: Place, folder: str, scratch: str) -> None:
    """Copies the run's folder, and any folder that the library made for it: for a compressed profile, say."""
    named = posixpath.basename(place.path) if place.is_file else None
    side_folders = [] if named else [folder + _SIDE_SUFFIX]
    with as_error(place.url, "input"):
        for entry in place.fs.ls(folder, detail=True):
            path = entry["name"].rstrip("/")
            name = posixpath.basename(path)
            if entry["type"] != "directory" and path != folder:
                is_input = name == named if named else is_profile(name)
                # Of the files that the library does not read, only the names matter.
                place.download(scratch, path, only_name=not (is_input or _READ_BY_THE_STORE.fullmatch(name)))
            elif name.endswith(_SIDE_SUFFIX) and (
                not named or named.startswith(name.removesuffix(_SIDE_SUFFIX))
            ):
                side_folders.append(path)
        # A bucket's own name with that ending would be another bucket.
        for side in (side for side in side_folders if "/" in side):
            for path in place.fs.find(side):
                place.download(scratch, path)


def _state(scratch: str) -> _State:
    state = {}
    for parent, _, names in os.walk(scratch):
        for path in (os.path.join(parent, name) for name in names):
            about = os.lstat(path)
            state[path] = (about.st_ino, about.st_size, about.st_mtime_ns)
    return state


def _put(place: Place, copy: str, path: str) -> None:
    """An object store shows an object only once it is whole. A file system needs a rename for that."""
    protocols = {place.fs.protocol} if isinstance(place.fs.protocol, str) else set(place.fs.protocol)
    if protocols & {"s3", "gs", "gcs", "az", "abfs"}:
        place.fs.put_file(copy, path)
        return
    folder, name = posixpath.split(path)
    place.fs.makedirs(folder, exist_ok=True)
    place.fs.put_file(copy, f"{folder}/.{name}.part")
    place.fs.mv(f"{folder}/.{name}.part", path)


def _publish(place: Place, scratch: str, before: _State, outcomes: list[Outcome]) -> None:
    """Repeats the library's changes in its order, so that a kill leaves what a kill there would have left."""
    after = _state(scratch)
    order = [name for outcome in outcomes for name in (*outcome.removed, *outcome.written)]
    rank = {name: index for index, name in enumerate(order)}
    changed = [copy for copy in before.keys() | after.keys() if before.get(copy) != after.get(copy)]
    root = "/" if place.path.startswith("/") else ""
    for copy in sorted(changed, key=lambda copy: (rank.get(os.path.basename(copy), -1), copy)):
        path, verb = root + os.path.relpath(copy, scratch), "write" if copy in after else "remove"
        with as_error(f"{place.url}: cannot {verb} {os.path.basename(copy)}", "output"):
            if copy in after:
                _put(place, copy, path)
            else:
                place.fs.rm_file(path)


def _perform(job: Job, url: str, scratch: str) -> list[Outcome]:
    place = Place(url, job.options.get("storage_options"))
    folder = posixpath.dirname(place.path) if place.is_file else place.path
    folder_url = posixpath.dirname(place.url) if place.is_file else place.url
    copy = place.mirror(scratch, folder)
    _stage(place, folder, scratch)
    before = _state(scratch)
    runs = search([place.mirror(scratch, place.path)], job.c_options())
    outcomes = [job.perform(run, lambda text: text.replace(copy, folder_url)) for run in runs]
    _publish(place, scratch, before, [outcome for outcome in outcomes if not outcome.error])
    # The command would open the copy, which is about to go.
    return [
        replace(o, command=None, address=None, text=o.text.partition("Open it in XProf:")[0])
        for o in outcomes
    ]


def perform(job: Job, url: str) -> list[Outcome]:
    """The job on the run at a URL from `list_runs`, or on each run of an archive."""
    try:
        with as_error(url, "output"), tempfile.TemporaryDirectory(prefix="xplane-fix-") as scratch:
            return _perform(job, url, os.path.realpath(scratch))
    except Error as error:
        return [job.failure(url, error)]
