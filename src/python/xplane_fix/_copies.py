"""Runs behind fsspec URLs, corrected into a local log folder. The bucket is only read.

The library links the profiles of a folder, which would not outlast a temporary one, but copies those of a
stream. So it gets each run as a tar through a pipe.
"""

from __future__ import annotations

import os
import posixpath
import shutil
import tarfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import BinaryIO

from ._bucket import Place, as_error, is_profile
from ._native import Error
from ._outcome import Job, Outcome
from ._run import search


@dataclass(frozen=True)
class Copy:
    url: str
    name: str  # the path from which its folder's name is made


def plan(given: str, url: str, names: set[str]) -> Copy:
    """As on a disk, a run is named by its path below the one given. A namesake is named by its whole path."""
    whole = url.partition("://")[2].strip("/")
    below = url.removeprefix(given.rstrip("/") + "/")
    name = posixpath.basename(whole) if below == url else below
    name = name.removeprefix("plugins/profile/").removesuffix(".xplane.pb")
    if name in names:
        name = whole
    names.add(name)
    return Copy(url, name)


def _profiles(place: Place) -> list[str]:
    if place.is_file:
        return [place.path]
    entries = place.fs.ls(place.path, detail=True)
    return sorted(e["name"] for e in entries if e["type"] != "directory" and is_profile(e["name"]))


def _send(place: Place, folder: str | None, pipe: BinaryIO) -> None:
    """The profiles as members of `folder`, or without one the file as it is."""
    with as_error(place.url, "input"), pipe:
        if folder is None:
            with place.fs.open(place.path) as file:
                shutil.copyfileobj(file, pipe)
            return
        with tarfile.open(fileobj=pipe, mode="w|") as archive:
            for path in _profiles(place):
                member = tarfile.TarInfo(f"{folder}/{posixpath.basename(path)}")
                member.size = place.fs.size(path)
                with place.fs.open(path) as file:
                    archive.addfile(member, file)


def _perform(job: Job, copy: Copy) -> list[Outcome]:
    place = Place(copy.url, job.options.get("storage_options"))
    folder = None if place.is_file and not is_profile(place.path) else copy.name
    reading, writing = os.pipe()
    stream = f"/dev/fd/{reading}"
    with ThreadPoolExecutor(1) as sender:
        try:
            sent = sender.submit(_send, place, folder, os.fdopen(writing, "wb"))
            runs = search([stream], job.c_options())
            first = next(runs)  # which reads the whole stream
        finally:
            os.close(reading)
    # A download that broke off between two hosts would pass for a smaller run.
    failure = sent.exception()
    if failure and not (first.error and isinstance(failure.__cause__, BrokenPipeError)):
        raise failure

    def with_url(text: str) -> str:
        run = stream if folder is None else f"{stream}/{folder}"
        if place.is_file:
            text = text.replace(f"{run}/{posixpath.basename(place.path)}", place.url)
        return text.replace(run, place.url).replace(stream, place.url)

    return [job.perform(first, with_url), *(job.perform(run, with_url) for run in runs)]


def perform(job: Job, copy: Copy) -> list[Outcome]:
    try:
        return _perform(job, copy)
    except Error as error:
        return [job.failure(copy.url, error)]
