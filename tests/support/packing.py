"""Profiles as people keep them: compressed, in archives, and cut into records."""

import bz2
import copy
import ctypes
import gzip
import io
import lzma
import tarfile
import zipfile

from . import xspace
from .profile import Profile


def zstd(data: bytes) -> bytes:
    library = ctypes.CDLL("libzstd.so.1")
    out = ctypes.create_string_buffer(2 * len(data) + 100)
    size = library.ZSTD_compress(out, ctypes.c_size_t(len(out)), data, ctypes.c_size_t(len(data)), 3)
    return out.raw[:size]


COMPRESSORS = {"gz": gzip.compress, "xz": lzma.compress, "bz2": bz2.compress, "zst": zstd}


def tar_of(members: dict[str, bytes], form: int = tarfile.PAX_FORMAT) -> bytes:
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=form) as archive:
        for name, data in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return out.getvalue()


def zip_of(members: dict[str, bytes], method: int = zipfile.ZIP_DEFLATED) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return out.getvalue()


def records_of(profile: Profile, count: int) -> list[bytes]:
    """The profile as continuous profiling gives it: each record has its own ids and its own time stamps."""
    records = []
    for number in range(count):
        part = copy.deepcopy(xspace.Space(profile.planes, profile.hostnames, profile.warnings))
        for plane in part.planes:
            if number != count - 1:
                plane.declared = {}
            for line in plane.lines:
                size = len(line.events)
                line.events = line.events[size * number // count : size * (number + 1) // count]
                line.timestamp_ns += 7 * number
                for event in line.events:
                    event.start_ps -= 7000 * number
        records.append(xspace.encode(part))
    return records
