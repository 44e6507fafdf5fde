"""Plays a profile's timeline again and again."""

from typing import Any

from support.schema import XSpace

# Stats that tie events together, or number steps. Each repetition needs its own values.
_LINKS = {b"correlation_id", b"scope_range_id", b"_p", b"_c", b"id", b"step_num", b"step_id", b"group_id"}
_LINK_STEP = 1 << 20
_PAUSE_PS = 1_000_000


def _period_ps(space: Any) -> int:
    lines = [line for plane in space.planes for line in plane.lines if line.events]
    starts = [line.timestamp_ns * 1000 + event.offset_ps for line in lines for event in line.events]
    longest = [event.duration_ps for line in lines for event in line.events]
    return int(max(map(sum, zip(starts, longest, strict=True))) - min(starts) + _PAUSE_PS)


def _repeat_line(line: Any, links: set[int], period_ps: int, times: int) -> None:
    template = type(line)(events=line.events)
    numbers = [
        (stat, field.name)
        for event in template.events
        for stat in event.stats
        if stat.metadata_id in links
        for field, _ in stat.ListFields()
        if field.name.endswith("int64_value")
    ]
    events = list(template.events)
    for _ in range(times - 1):
        for event in events:
            event.offset_ps += period_ps
        for stat, name in numbers:
            setattr(stat, name, getattr(stat, name) + _LINK_STEP)
        line.MergeFrom(template)


def lengthen(profile: bytes, events: int) -> bytes:
    """The same profile with about that many events."""
    space = XSpace.FromString(profile)
    times = max(1, events // sum(len(line.events) for plane in space.planes for line in plane.lines))
    period_ps = _period_ps(space)
    for plane in space.planes:
        links = {entry.key for entry in plane.stat_metadata if entry.value.name in _LINKS}
        for line in plane.lines:
            _repeat_line(line, links, period_ps, times)
    return bytes(space.SerializeToString())
