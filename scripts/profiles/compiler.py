"""XLA's real GPU compiler, run for a GPU that is described to it and need not be present."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jax
from jax.experimental import topologies

from support import PRESETS
from support.schema import HloProto

# Profiles then name source files without their folders.
jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
jax.config.update("jax_enable_compilation_cache", False)

CUBLAS = {"xla_gpu_enable_triton_gemm": False}
_SHARED_KIB = {(7, 0): 96, (7, 5): 64, (8, 0): 164, (9, 0): 228, (10, 0): 228}


def triton(m: int, n: int, k: int, warps: int = 4) -> dict[str, Any]:
    """Options that fix Triton's tile, which the autotuner would choose on a real GPU."""
    tile = f"block_m:{m} block_n:{n} block_k:{k} num_stages:2 num_warps:{warps} num_ctas:1"
    return {"xla_gpu_override_triton_config": tile}


def array(dtype: str, *dims: int) -> Any:
    return jax.ShapeDtypeStruct(dims, dtype)


@dataclass
class Program:
    name: str  # the module is called jit_<name>
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    options: dict[str, Any] = field(default_factory=dict)
    about: str = ""
    flops: int | None = None  # of its matrix products, as written


@dataclass
class Compiled:
    program: Program
    gpu: str
    dump: dict[str, bytes]  # what --xla_dump_to wrote
    hlo: Any

    def text(self, ending: str) -> str:
        return next((data.decode() for name, data in self.dump.items() if name.endswith(ending)), "")


def _target_config(gpu: str) -> str:
    preset = PRESETS[gpu]
    shared = _SHARED_KIB.get((preset.major, preset.minor), 100) * 1024
    device = {
        "core_count": preset.cores,
        "clock_rate_ghz": preset.mhz / 1000,
        "memory_bandwidth": preset.gb_per_second * 10**9,
        "device_memory_size": preset.gib << 30,
        "l2_cache_size": 40 << 20,
        "fpus_per_core": 128,
        "threads_per_warp": 32,
        "threads_per_block_limit": 1024,
        "threads_per_core_limit": 2048,
        "registers_per_block_limit": 65536,
        "registers_per_core_limit": 65536,
        "shared_memory_per_block": 48 * 1024,
        "shared_memory_per_block_optin": shared - 1024,
        "shared_memory_per_core": shared,
        "block_dim_limit_x": 2**31 - 1,
        "block_dim_limit_y": 65535,
        "block_dim_limit_z": 65535,
        "cuda_compute_capability": f"{{ major: {preset.major} minor: {preset.minor} }}",
    }
    return (
        f"gpu_device_info {{ {' '.join(f'{key}: {value}' for key, value in device.items())} }} "
        f'platform_name: "CUDA" device_description_str: "{preset.name}" '
        "runtime_version { major: 12 minor: 9 } "
        "dnn_version_info { major: 9 minor: 10 patch: 2 }"
    )


def compile_for(gpu: str, program: Program) -> Compiled:
    topology = topologies.get_topology_desc(gpu, "cuda", target_config=_target_config(gpu), topology="1x1x1")
    sharding = jax.sharding.make_single_device_sharding(topology.devices[0])
    arguments = jax.tree.map(
        lambda each: jax.ShapeDtypeStruct(each.shape, each.dtype, sharding=sharding), program.arguments
    )

    def named(*values: Any) -> Any:
        return program.function(*values)

    named.__name__ = program.name
    # Pallas takes its target from the mesh.
    device = jax.sharding.AbstractDevice(PRESETS[gpu].name, None, "gpu")
    mesh = jax.sharding.AbstractMesh((), (), abstract_device=device)
    with tempfile.TemporaryDirectory() as folder, jax.sharding.use_abstract_mesh(mesh):
        options = {
            "xla_dump_to": folder,
            "xla_dump_hlo_as_text": True,
            "xla_dump_hlo_as_proto": True,
            "xla_dump_emitter_re": "ptx",
        }
        jax.jit(named).lower(*arguments).compile(compiler_options=options | program.options)
        dump = {path.name: path.read_bytes() for path in sorted(Path(folder).iterdir()) if path.is_file()}
    (hlo,) = (data for name, data in dump.items() if name.endswith("gpu_after_optimizations.hlo.pb"))
    return Compiled(program, gpu, dump, HloProto.FromString(hlo))
