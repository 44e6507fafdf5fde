"""What one run of a compiled module launches, read from the compiler's dump."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from .compiler import Compiled

_THUNK = re.compile(r"(\d+): (k\w+)")
_KERNEL = re.compile(r"kernel=(\w+),.*blocks: \{(.*?)\}, threads/block: \{(.*?)\}.*shmem_bytes=(\d+)")
_LIBRARY_THUNKS = ("kCublasLtMatmul", "kGemm", "kConvolution", "kCuDnn")
# The operand types that an instruction names. `kind::f16` serves both 16-bit types.
_PTX_TYPES = {
    "s8": "int8",
    "u8": "int8",
    "i8": "int8",
    "e4m3": "fp8",
    "e5m2": "fp8",
    "f8f6f4": "fp8",
    "mxf8f6f4": "fp8",
}


@dataclass
class Launch:
    op: Any  # the HLO instruction
    kernel: str | None  # None for a library call, whose kernels the compiler does not know
    grid: tuple[int, ...] = ()
    block: tuple[int, ...] = ()
    shared_bytes: int = 0
    graph: int | None = None  # which of the module's command buffers holds it
    replay: int | None = None  # which launch of a command buffer it is part of


@dataclass
class _Node:
    text: str
    indent: int
    children: list["_Node"] = field(default_factory=list)


def _tree(listing: str) -> _Node:
    path = [_Node("", -1)]
    for line in filter(str.strip, listing.splitlines()):
        # A loop's first label is not indented.
        indent = path[-1].indent + 2 if line.strip() == "condition:" else len(line) - len(line.lstrip())
        while path[-1].indent >= indent:
            path.pop()
        path[-1].children.append(_Node(line.strip(), indent))
        path.append(path[-1].children[-1])
    return path[0]


class _Walker:
    def __init__(self, compiled: Compiled) -> None:
        computations = compiled.hlo.hlo_module.computations
        instructions = {each.name: each for computation in computations for each in computation.instructions}
        annotated = re.findall(r'annotation: "(.*)"\s+thunk_id: (\d+)', compiled.text("thunk_metadata.txt"))
        self.ops = {int(number): instructions.get(name) for name, number in annotated}
        self.graphs: dict[int, int] = {}
        self.replays = 0

    def walk(self, node: _Node, outer: Any = None) -> Iterator[Launch]:
        thunk = _THUNK.match(node.text)
        kind = thunk[2] if thunk else ""
        op = outer or (self.ops.get(int(thunk[1])) if thunk else None)
        if kernel := _KERNEL.search(node.text):
            grid, block = (tuple(map(int, size.split(","))) for size in kernel.group(2, 3))
            yield Launch(op, kernel[1], grid, block, int(kernel[4]))
        elif kind in _LIBRARY_THUNKS:
            yield Launch(op, None)
        elif kind == "kWhile":
            yield from self.loop(node, op)
        elif kind == "kCommandBuffer":
            yield from self.graph(node)
        else:
            assert kind != "kConditional", "which branch runs depends on the data"
            # What a dynamic-slice fusion holds runs under the fusion's name.
            for child in node.children:
                yield from self.walk(child, op if kind == "kDynamicSliceFusion" else None)

    def loop(self, node: _Node, op: Any) -> Iterator[Launch]:
        condition, body = node.children
        for _ in range(int(json.loads(op.backend_config)["known_trip_count"]["n"])):
            yield from self.walk(condition)
            yield from self.walk(body)
        yield from self.walk(condition)

    def graph(self, node: _Node) -> Iterator[Launch]:
        number = self.graphs.setdefault(id(node), len(self.graphs))
        self.replays += 1
        for child in node.children:
            for launch in self.walk(child):
                launch.graph, launch.replay = number, self.replays
                yield launch


def launches(compiled: Compiled) -> list[Launch]:
    listing = compiled.text("thunk_sequence_after_thunk_passes.txt") or compiled.text("thunk_sequence.txt")
    return list(_Walker(compiled).walk(_tree(listing)))


def matrix_types(compiled: Compiled) -> dict[str, list[str]]:
    """For each kernel that has PTX, the operand types of its matrix instructions, as PTX spells them."""
    kernels = {}
    for name, data in compiled.dump.items():
        if not name.endswith(".ptx"):
            continue
        for entry in re.sub(r"//.*", "", data.decode()).split(".entry ")[1:]:
            found = set()
            for instruction in re.findall(r"(?:wgmma\.mma_async|tcgen05\.mma|\bmma\.sync)\S*", entry):
                words = instruction.split(".")
                types = [word for word in words if re.fullmatch(r"(bf|tf|f|s|u)\d+|e\dm\d", word)]
                # The result's type comes first, then the operands'.
                found.add(next((word for word in words if word.startswith("kind::")), None) or types[1])
            kernels[entry.partition("(")[0].strip()] = sorted(found)
    return kernels


def math_types(ptx_types: list[str]) -> list[str]:
    """The math types of a report that agree with these instructions."""
    names = {_PTX_TYPES.get(word, word) for word in (each.removeprefix("kind::") for each in ptx_types)}
    return sorted(names | {"bf16"} if "kind::f16" in ptx_types else names)
