"""Measures the bandwidth and the matrix rates that this machine's first device really reaches.

    python scripts/measure_device.py -o device.json
    xplane-fix roofline --device device.json -o roofline.svg RUN

Needs only JAX, with any back end. Bandwidth is the best of STREAM's four loops, and each rate is the best of
a few square products. The figures draw roofs; they never replace a peak or count as evidence.
"""

import argparse
import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp

# Each loop, and how many arrays it reads or writes.
STREAM: dict[str, tuple[Callable[..., Any], int]] = {
    "copy": (lambda a, b: jnp.copy(a), 2),
    "scale": (lambda a, b: 3 * a, 2),
    "add": (lambda a, b: a + b, 3),
    "triad": (lambda a, b: a + 3 * b, 3),
}
# Operands, result and precision; and the compute capability from which NVIDIA's GPUs have that arithmetic.
PRODUCTS = {
    "f64": ("float64", "float64", "highest", 0.0),
    "f32": ("float32", "float32", "highest", 0.0),
    "tf32": ("float32", "float32", "TF32_TF32_F32", 8.0),
    "f16": ("float16", "float16", "default", 5.3),
    "bf16": ("bfloat16", "bfloat16", "default", 8.0),
    "fp8": ("float8_e4m3fn", "bfloat16", "default", 8.9),
    "int8": ("int8", "int32", "default", 6.1),
}
# Elsewhere XLA would run the other types as one of these, and their roofs would carry a false name.
NATIVE = {"cpu": ["f64", "f32"], "tpu": ["bf16", "int8"], "gpu": ["f64", "f32", "f16", "bf16", "int8"]}


def native_types(device: Any) -> list[str]:
    try:
        capability = float(device.compute_capability)
    except (AttributeError, ValueError):  # ROCm gives a name, such as gfx942
        return NATIVE.get(device.platform, ["f32"])
    return [math for math, (*_, since) in PRODUCTS.items() if capability >= since]


def best_seconds(function: Callable[..., Any], arguments: tuple[Any, ...], budget: float) -> float:
    """Each call writes over the last one's result. Calls are queued in tens, which hides their launches."""
    compiled = jax.jit(lambda _, *values: function(*values), donate_argnums=0, keep_unused=True)
    result = compiled(jax.jit(function)(*arguments), *arguments).block_until_ready()
    best, calls, deadline = float("inf"), 1, time.perf_counter() + budget
    while True:
        start = time.perf_counter()
        for _ in range(calls):
            result = compiled(result, *arguments)
        result.block_until_ready()
        best = min(best, (time.perf_counter() - start) / calls)
        if time.perf_counter() > deadline:
            return best
        calls = 10 if best < budget / 10 else 1


def random_array(shape: tuple[int, ...], dtype: str, seed: int) -> Any:
    """Not zeros or ones, which draw less power and so run at a higher clock than real data."""
    return (jax.random.normal(jax.random.key(seed), shape, "float32") * 4).astype(dtype)


def measure_bandwidth(size: int, budget: float) -> float:
    arrays = tuple(random_array((size // 4,), "float32", seed) for seed in range(2))
    rates = {
        name: count * size / best_seconds(loop, arrays, budget) for name, (loop, count) in STREAM.items()
    }
    for name, rate in rates.items():
        print(f"{name:6} {rate / 1e9:10,.1f} GB/s", file=sys.stderr)
    return max(rates.values())


def measure_rate(math: str, largest: int, budget: float) -> float:
    operand, result, precision, _ = PRODUCTS[math]
    # Both contract their last axis, which FP8 and INT8 kernels need in order to run without a transposition.
    product = partial(jnp.einsum, "mk,nk->mn", precision=precision, preferred_element_type=result)
    best = 0.0
    for size in (largest // 2, largest):
        arrays = tuple(random_array((size, size), operand, seed) for seed in range(2))
        best = max(best, 2 * size**3 / best_seconds(product, arrays, budget))
    print(f"{math:6} {best / 1e12:10,.3f} TFLOP/s", file=sys.stderr)
    return best


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("-o", "--output", type=Path, help="the device file; the default is standard output")
    parser.add_argument(
        "--mib", type=int, default=512, help="of each array, to be far above the caches (512)"
    )
    parser.add_argument("--size", type=int, help="of the larger product (8192, or 2048 on a CPU)")
    parser.add_argument("--seconds", type=float, default=1.0, help="spent on each measurement (1)")
    arguments = parser.parse_args()
    if arguments.mib < 1 or (arguments.size is not None and arguments.size < 2):
        parser.error("--mib must be at least 1, and --size at least 2")

    jax.config.update("jax_enable_x64", True)
    device = jax.local_devices()[0]
    size = arguments.size or (2048 if device.platform == "cpu" else 8192)
    print(device.device_kind, file=sys.stderr)
    bandwidth = measure_bandwidth(arguments.mib << 20, arguments.seconds)
    rates = {}
    for math in native_types(device):
        try:
            rates[math] = measure_rate(math, size, arguments.seconds)
        except jax.errors.JaxRuntimeError as error:
            print(f"{math:6} left out: {str(error).splitlines()[0]}", file=sys.stderr)
    figures = {"measured_bytes_per_second": bandwidth, "measured_flops": rates}
    text = json.dumps({"schema": 1, "name": device.device_kind, **figures}, indent=2) + "\n"
    if arguments.output:
        arguments.output.write_text(text)
    else:
        sys.stdout.write(text)


if __name__ == "__main__":
    main()
