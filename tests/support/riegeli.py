"""Writes Riegeli files, from the format's specification. A test has the real XProf read one."""

import struct
from collections.abc import Callable, Iterable

from .wire import varint

_BLOCK = 1 << 16
_WORD, _HALF = (1 << 64) - 1, (1 << 32) - 1
_SHUFFLE = (3, 12, 2, 5, 14, 1, 15, 0, 11, 4, 10, 13, 9, 6, 8, 7)


def _swap(word: int) -> int:
    return (word << 32 | word >> 32) & _WORD


def _add_shuffled(source: list[int], target: list[int]) -> None:
    for lane in (0, 2):
        data = struct.pack("<2Q", *source[lane : lane + 2])
        for offset, word in enumerate(struct.unpack("<2Q", bytes(data[i] for i in _SHUFFLE))):
            target[lane + offset] = target[lane + offset] + word & _WORD


def highway_hash(data: bytes) -> int:
    key = struct.unpack("<4Q", b"Riegeli/records\n" * 2)
    m0 = [0xDBE6D5D5FE4CCE2F, 0xA4093822299F31D0, 0x13198A2E03707344, 0x243F6A8885A308D3]
    m1 = [0x3BD39E10CB0EF593, 0xC0ACF169B5F18A8C, 0xBE5466CF34E90C6C, 0x452821E638D01377]
    v0 = [m0[i] ^ key[i] for i in range(4)]
    v1 = [m1[i] ^ _swap(key[i]) for i in range(4)]

    def mix(words: Iterable[int]) -> None:
        for i, word in enumerate(words):
            v1[i] = v1[i] + m0[i] + word & _WORD
            m0[i] ^= (v1[i] & _HALF) * (v0[i] >> 32)
            v0[i] = v0[i] + m1[i] & _WORD
            m1[i] ^= (v0[i] & _HALF) * (v1[i] >> 32)
        _add_shuffled(v1, v0)
        _add_shuffled(v0, v1)

    size = len(data) % 32
    for words in struct.iter_unpack("<4Q", data[: len(data) - size]):
        mix(words)
    if size:
        v0[:] = [word + (size << 32) + size & _WORD for word in v0]
        halves = [(h << size | h >> 32 - size) & _HALF for h in struct.unpack("<8I", struct.pack("<4Q", *v1))]
        v1[:] = struct.unpack("<4Q", struct.pack("<8I", *halves))
        rest, whole = data[-size:], size & ~3
        packet = bytearray(rest[:whole].ljust(32, b"\0"))
        if size >= 16:
            packet[28:] = rest[-4:]
        elif size % 4:
            packet[16:19] = rest[whole], rest[whole + size % 4 // 2], rest[-1]
        mix(struct.unpack("<4Q", packet))
    for _ in range(4):
        mix([_swap(v0[i ^ 2]) for i in range(4)])
    return v0[0] + v1[0] + m0[0] + m1[0] & _WORD


def _hashed(data: bytes) -> bytes:
    return struct.pack("<Q", highway_hash(data)) + data


def chunk(kind: bytes, data: bytes = b"", records: int = 0, decoded_size: int = 0) -> bytes:
    head = struct.pack("<QQQQ", len(data), highway_hash(data), kind[0] | records << 8, decoded_size)
    return _hashed(head) + data


def simple_chunk(
    records: list[bytes], codec: bytes = b"\0", compress: Callable[[bytes], bytes] | None = None
) -> bytes:
    def pack(data: bytes) -> bytes:
        return varint(len(data)) + compress(data) if compress else data

    sizes, values = pack(b"".join(varint(len(record)) for record in records)), b"".join(records)
    return chunk(b"r", codec + varint(len(sizes)) + sizes + pack(values), len(records), len(values))


def file_of(*chunks: bytes) -> bytes:
    out = bytearray()
    for data in (chunk(b"s"), *chunks):
        start, headers = len(out), []
        while data:
            if len(out) % _BLOCK == 0:
                headers.append(len(out))
                out += bytes(24)
            room = _BLOCK - len(out) % _BLOCK
            out += data[:room]
            data = data[room:]
        for at in headers:
            out[at : at + 24] = _hashed(struct.pack("<QQ", at - start, len(out) - at))
    return bytes(out)
