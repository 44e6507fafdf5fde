"""Many forms of a matrix product, and some programs that only look like one."""

from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
from jax.experimental import pallas
from jax.experimental.pallas import triton as pallas_triton

from .compiler import CUBLAS, Program, array, triton
from .models import E4M3, E5M2, convolve

M, K, N = 384, 256, 640
FLOPS = 2 * M * K * N
# Small tiles keep the PTX short. Hopper's and Blackwell's own instructions need 64 rows.
SMALL, LARGE = triton(32, 16, 32, warps=2), triton(64, 16, 32)


def dot(
    name: str, lhs: str, rhs: str, options: dict[str, Any], sizes: tuple[int, ...] = (M, K, N), **how: Any
) -> Program:
    m, k, n = sizes
    about = f"{lhs}[{m},{k}] x {rhs}[{k},{n}] {' '.join(how.values())}".strip()
    arguments = (array(lhs, m, k), array(rhs, k, n))
    flops = 2 * m * k * n * (4 if lhs.startswith("complex") else 1)
    return Program(name, lambda a, b: jnp.dot(a, b, **how), arguments, options, about, flops)


def _dots() -> Iterator[Program]:
    for back_end, options in [("triton", LARGE), ("cublas", CUBLAS)]:
        for dtype in ["float16", "bfloat16", "float32", "float64"]:
            yield dot(f"{dtype}_{back_end}", dtype, dtype, options)
        yield dot(f"highest_{back_end}", "float32", "float32", options, precision="highest")
        yield dot(f"bf16x3_{back_end}", "float32", "float32", options, precision="BF16_BF16_F32_X3")
        yield dot(f"int8_{back_end}", "int8", "int8", options, preferred_element_type="int32")
        yield dot(f"e4m3_{back_end}", E4M3, E4M3, options, preferred_element_type="float32")
        yield dot(f"e5m2_{back_end}", E5M2, E5M2, options, preferred_element_type="float32")
    yield dot("e4m3_small_tile", E4M3, E4M3, SMALL, preferred_element_type="float32")
    yield dot("high", "float32", "float32", SMALL, precision="high")
    yield dot("as_bf16", "float32", "float32", SMALL, precision="BF16_BF16_F32")
    yield dot("int8_weights", "bfloat16", "int8", SMALL)
    yield dot("complex", "complex64", "complex64", CUBLAS)
    yield dot("int32", "int32", "int32", {})
    yield dot("odd", "float16", "float16", CUBLAS, (M + 1, K - 1, N + 3))
    yield dot("vector", "bfloat16", "bfloat16", SMALL, (M, K, 1))
    yield dot("outer", "float16", "float16", {}, (M, 1, N))
    yield dot("tiny", "float32", "float32", {}, (2, 4, 6))


def _pallas(name: str, about: str, kernel: Any) -> Program:
    tile = array("bfloat16", 32, 32)
    call = pallas.pallas_call(
        kernel, out_shape=tile, name=name, compiler_params=pallas_triton.CompilerParams()
    )
    return Program(name, call, (tile, tile), about=about)


def _others() -> Iterator[Program]:
    def layers(weights: Any, x: Any) -> Any:
        return jax.lax.scan(lambda h, weight: (jnp.tanh(h @ weight), None), x, weights)[0]

    def with_dot(a: Any, b: Any, out: Any) -> None:
        out[...] = jnp.dot(a[...], b[...], preferred_element_type="float32").astype(out.dtype)

    def without_dot(a: Any, b: Any, out: Any) -> None:
        out[...] = a[...] * b[...]

    def batched(a: Any, b: Any) -> Any:
        return jnp.einsum("bmk,bnk->bmn", a, b)

    stacked = (array("bfloat16", 4, K, K), array("bfloat16", M, K))
    yield Program("scan", layers, stacked, CUBLAS, "four layers in a loop", 4 * 2 * M * K * K)
    pair = (array("float16", 4, M, K), array("float16", 4, N, K))
    yield Program("batched", batched, pair, CUBLAS, "a batch of four", 4 * FLOPS)
    experts = (array("bfloat16", M, K), array("bfloat16", 4, K, N), array("int32", 4))
    yield Program("ragged", jax.lax.ragged_dot, experts, CUBLAS, "a ragged product of four groups")
    yield Program("softmax", jax.nn.softmax, (array("float32", M, K),), {}, "no product")
    image = (array("float16", 8, 32, 32, 64), array("float16", 3, 3, 64, 32))
    yield Program("conv", convolve, image, {}, "conv float16 64 channels", 2 * 8 * 32 * 32 * 9 * 64 * 32)
    yield _pallas("mixer", "Pallas with a product", with_dot)
    yield _pallas("not_a_matmul", "Pallas without a product", without_dot)


def programs() -> list[Program]:
    return [*_dots(), *_others()]
