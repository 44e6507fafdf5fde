"""Take evidence away from a profile, or change what should not matter. Each edits in place."""

import re
from collections import Counter
from collections.abc import Callable, Iterator

from .profile import Profile, kernel_name_of
from .xspace import Event


def rename_kernels(profile: Profile, rename: Callable[[str], str] | None = None) -> dict[str, str]:
    """Returns the new name for each old one. The default names say nothing."""
    names: dict[str, str] = {}
    for kernel in profile.kernels():
        if kernel.name not in names:
            names[kernel.name] = rename(kernel.name) if rename else f"anonymous{len(names)}x"
        kernel.name, kernel.display_name = names[kernel.name], ""
    return names


def _module_runs(kernels: list[Event]) -> Iterator[list[Event]]:
    """Cuts one GPU's launches where the module changes, or where its first kernel comes again."""
    run: list[Event] = []
    for kernel in kernels:
        if run and (
            kernel.stats["program_id"] != run[0].stats["program_id"]
            or (kernel.name, kernel.stats["hlo_op"]) == (run[0].name, run[0].stats["hlo_op"])
        ):
            yield run
            run = []
        run.append(kernel)
    if run:
        yield run


def put_in_graph(
    kernels: list[Event], graph_id: int, node_ids: bool = True, op: str = "command_buffer"
) -> None:
    """Makes these launches one replay of one CUDA graph."""
    first = dict(kernels[0].stats)
    for node, kernel in enumerate(kernels):
        kernel.stats.pop("name", None)
        kernel.stats |= {key: first[key] for key in ("correlation_id", "scope_range_id") if key in first}
        kernel.stats |= {"hlo_op": op, "cuda_graph_id": graph_id}
        if node_ids:
            kernel.stats["cuda_graph_node_id"] = graph_id << 32 | node


def hide_ops(profile: Profile, node_ids: bool = True, op: str = "command_buffer") -> None:
    """Makes each run of a module one replay of a CUDA graph, with its loops unrolled."""
    graphs: dict[tuple[object, ...], int] = {}
    for gpu in profile.gpus():
        events = (event for line in gpu.plane.lines for event in line.events)
        kernels = [e for e in events if {"kernel_details", "hlo_op", "program_id"} <= e.stats.keys()]
        for run in _module_runs(sorted(kernels, key=lambda event: event.start_ps)):
            shape = (gpu.plane.id, run[0].stats["program_id"], *(kernel.stats["hlo_op"] for kernel in run))
            put_in_graph(run, graphs.setdefault(shape, len(graphs) + 1), node_ids, op)


def renumber(profile: Profile, offset: int = 1000) -> None:
    """Gives a profile that was read other program ids, instruction names and fusion kernel names, as a
    second build of the same program would have."""
    renamed: dict[int, dict[str, str]] = {}
    protos = profile.hlo()
    profile.drop_hlo()
    for proto in protos:
        names = renamed[proto.hlo_module.id] = {}
        stems: Counter[str] = Counter()
        for computation in reversed(proto.hlo_module.computations):
            for instruction in reversed(computation.instructions):
                stem = re.sub(r"(\.\d+)+$", "", instruction.name)
                stems[stem] += 1
                names[instruction.name] = f"{stem}.{offset + stems[stem]}"
                instruction.name = names[instruction.name]
        proto.hlo_module.id += offset
        profile.add_hlo(proto)
    kernel_names = {
        program: {kernel_name_of(old): kernel_name_of(new) for old, new in names.items()}
        for program, names in renamed.items()
    }
    for kernel in profile.kernels():
        if (program := kernel.stats.get("program_id")) in renamed:
            kernel.name = kernel_names[program].get(kernel.name, kernel.name)
            kernel.stats["hlo_op"] = renamed[program].get(kernel.stats["hlo_op"], kernel.stats["hlo_op"])
            kernel.stats["program_id"] = program + offset
