"""HLO shapes, written as HLO's text writes them: `bf16[8,16]`, `f32[8,16]{0,1}`, `(f32[4], s8[64])`."""

import re
from typing import Any

from .schema import ShapeProto

ELEMENT_TYPES = {
    "pred": 1, "s8": 2, "s16": 3, "s32": 4, "s64": 5, "u8": 6, "u16": 7, "u32": 8, "u64": 9, "f16": 10,
    "f32": 11, "f64": 12, "tuple": 13, "c64": 15, "bf16": 16, "token": 17, "c128": 18, "f8e5m2": 19,
    "f8e4m3fn": 20, "s4": 21, "u4": 22, "f8e5m2fnuz": 24, "f8e4m3fnuz": 25, "f4e2m1fn": 32, "f8e8m0fnu": 33,
    "f6e3m2fn": 35, "f6e2m3fn": 36,
}  # fmt: skip
TYPE_NAMES = {number: name for name, number in ELEMENT_TYPES.items()}

_ARRAY = re.compile(r"(\w+)\[([-\d, ]*)\](?:\{([\d, ]*)\})?")


def _numbers(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"-?\d+", text)]


def array(dtype: str, dims: list[int]) -> str:
    return f"{dtype}[{','.join(map(str, dims))}]"


def tuple_of(shapes: list[Any]) -> Any:
    return ShapeProto(element_type=ELEMENT_TYPES["tuple"], tuple_shapes=shapes)


def parse(text: Any) -> Any:
    """A ShapeProto from text, with tuples one deep. A ShapeProto is returned as it is."""
    if not isinstance(text, str):
        return text
    if text.startswith("("):
        return tuple_of([parse(match[0]) for match in _ARRAY.finditer(text)])
    match = _ARRAY.fullmatch(text)
    assert match, f"not a shape: {text}"
    dims = _numbers(match[2])
    layout = _numbers(match[3]) if match[3] else list(reversed(range(len(dims))))
    return ShapeProto(
        element_type=ELEMENT_TYPES[match[1]],
        dimensions=dims,
        layout={"minor_to_major": layout},
        is_dynamic_dimension=[False] * len(dims),
    )
