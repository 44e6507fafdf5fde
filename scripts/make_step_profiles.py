"""Makes testdata/steps/: host threads recorded for real on the CPU, with a made-up GPU beside them.

    python scripts/make_step_profiles.py --tensorflow PYTHON --jax PYTHON [--out DIR]

Each PYTHON has that framework installed. This script itself needs only protobuf.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))

from profiles import step_workloads  # noqa: E402
from support import Event, Gpu, Profile  # noqa: E402

# A made-up kernel for each type of op, by the start of the type.
KERNELS = {
    "MatMul": "made_up_gemm_fp16",
    "_FusedMatMul": "made_up_gemm_fp16",
    "_Mkl": "made_up_gemm_fp16",
    "Relu": "made_up_relu",
    "Tanh": "made_up_tanh",
    "Assign": "made_up_update",
    "Sum": "ncclDevKernel_AllReduce_made_up",
    "ynn_fusion": "made_up_gemm_fp16",
    "dot": "made_up_gemm_fp16",
    "wrapped_tanh": "made_up_tanh",
}
KERNEL_NS = 4000


def op_name(event: Event) -> str:
    """As a GPU's kernels name their op: "name:Type"."""
    if "hlo_op" in event.stats:
        return "XlaModule:"
    return "{0}:{0}".format(event.stats["eager_op"]) if "eager_op" in event.stats else event.name


def kernel_for(op: Event) -> str | None:
    kind = op.stats.get("hlo_op") or op_name(op).partition(":")[2]
    return next((kernel for start, kernel in KERNELS.items() if kind.startswith(start)), None)


def add_launch(gpu: Gpu, kernel: str, op: Event, thread_start_ps: int) -> Event:
    """Queues the kernel, and returns the host's call for it, which lies inside the op."""
    call_ps = op.start_ps + op.duration_ps // 2
    start_ps = max(gpu.now_ps, thread_start_ps + call_ps) + 1_000_000
    launched = gpu.launch(kernel, ns=KERNEL_NS, start_ns=start_ps / 1000, tf_op=op_name(op))
    return Event(kernel, call_ps, 1000, {"correlation_id": launched.stats["correlation_id"], "device_id": 0})


def with_gpu(recorded: Path) -> Profile:
    profile = Profile.read(recorded)
    profile.hostnames = ["host0"]
    host = profile.plane("/host:CPU")
    profile.planes = [host]
    gpu = profile.add_gpu("t4")
    events = [(line, event) for line in host.lines for event in line.events]
    for line, event in sorted(events, key=lambda pair: pair[0].timestamp_ns * 1000 + pair[1].start_ps):
        event.stats.pop("_src", None)
        if kernel := kernel_for(event):
            line.events.append(add_launch(gpu, kernel, event, line.timestamp_ns * 1000))
    for line in host.lines:
        line.events.sort(key=lambda event: (event.start_ps, -event.duration_ps))
    return profile


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--tensorflow", required=True, metavar="PYTHON")
    parser.add_argument("--jax", required=True, metavar="PYTHON")
    parser.add_argument("--out", type=Path, default=ROOT / "testdata" / "steps")
    arguments = parser.parse_args()
    for name in step_workloads.WORKLOADS:
        python = arguments.jax if name.startswith("jax") else arguments.tensorflow
        with tempfile.TemporaryDirectory() as log_dir:
            subprocess.run([python, "-P", step_workloads.__file__, name, log_dir], check=True)
            (recorded,) = Path(log_dir).rglob("*.xplane.pb")
            with_gpu(recorded).write(arguments.out / name)


if __name__ == "__main__":
    main()
