"""Turns compiled programs into the profile that running them would leave."""

from collections.abc import Callable, Iterator
from itertools import groupby

from support import Event, Profile, kernel_details, put_in_graph

from . import invented, thunks
from .compiler import Compiled

_BETWEEN_STEPS_PS = 300 * 10**6

# (GPU, work, launch) -> the name and nanoseconds of each kernel
Timing = Callable[[str, invented.Work, thunks.Launch], list[tuple[str, float]]]


def plausible(gpu: str, work: invented.Work, launch: thunks.Launch) -> list[tuple[str, float]]:
    ns = invented.duration_ns(gpu, work, launch.kernel or launch.op.name)
    kernels = [(launch.kernel, 1.0)] if launch.kernel else invented.library_kernels(gpu, work)
    return [(name, round(ns * share)) for name, share in kernels]


def at_rate(tflops: float) -> Timing:
    def timing(gpu: str, work: invented.Work, launch: thunks.Launch) -> list[tuple[str, float]]:
        ((name, _),) = plausible(gpu, work, launch)
        return [(name, round(work.flops / tflops / 1000))]

    return timing


def telling_nothing(gpu: str, work: invented.Work, launch: thunks.Launch) -> list[tuple[str, float]]:
    """Too slow for any rate to be evidence, and libraries' kernels have a name that is none either."""
    return [(launch.kernel or "library_kernel", 10**8)]


class _Recorder:
    def __init__(self, gpu: str, timing: Timing, graphs: bool) -> None:
        self.profile = Profile(host=gpu)
        self.gpu = self.profile.add_gpu(gpu)
        self.timing, self.graphs = timing, graphs
        self.graph_ids: dict[tuple[int, int], int] = {}

    def launch(self, compiled: Compiled, work: invented.Work, launch: thunks.Launch) -> Iterator[Event]:
        module = compiled.hlo.hlo_module
        grid, block = launch.grid or (132, 1, 1), launch.block or (384, 1, 1)
        stats = {
            "kernel_details": kernel_details(grid, block, regs=0, shared=launch.shared_bytes),
            "scope_range_id": self.profile.next_id(),
            "tf_op": "XlaModule:",
            "hlo_module": module.name,
            "program_id": module.id,
            "hlo_op": launch.op.name,
            "op_name": launch.op.metadata.op_name or None,
        }
        for name, ns in self.timing(compiled.gpu, work, launch):
            yield self.gpu.launch(name, ns=ns, **stats)

    def run(self, compiled: Compiled) -> None:
        module = compiled.hlo.hlo_module
        estimator = invented.Estimator(module)
        for (graph, _), group in groupby(thunks.launches(compiled), lambda each: (each.graph, each.replay)):
            kernels = [
                event for each in group for event in self.launch(compiled, estimator.work(each.op), each)
            ]
            if self.graphs and graph is not None:
                graph_id = self.graph_ids.setdefault((module.id, graph), len(self.graph_ids) + 1)
                put_in_graph(kernels, graph_id, op=f"command_buffer_{graph}" if graph else "command_buffer")


def record(
    programs: list[Compiled], steps: int = 1, timing: Timing = plausible, graphs: bool = False
) -> Profile:
    """Runs each program once in each step. With `graphs`, what XLA put in command buffers loses its op."""
    recorder = _Recorder(programs[0].gpu, timing, graphs)
    profile, gpu = recorder.profile, recorder.gpu
    for step in range(steps):
        start_ps = gpu.now_ps
        gpu.now_ps += _BETWEEN_STEPS_PS
        for compiled in programs:
            recorder.run(compiled)
        profile.host_event("train", start_ps / 1000, (gpu.now_ps - start_ps) / 1000, _r=1, step_num=step)
    profile.add_launch_calls()
    for compiled in programs:
        # Only XProf's memory viewer reads it, and it is a third of the size.
        compiled.hlo.ClearField("buffer_assignment")
        profile.add_hlo(compiled.hlo)
    return profile
