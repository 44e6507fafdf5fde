"""Programs at the edges of the rules for matrix ops and findings, for an H100."""

from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
from jax.experimental import pallas
from jax.experimental.pallas import triton as pallas_triton

from .compiler import CUBLAS, Program, array, triton
from .models import E4M3
from .zoo import dot

BF16, F16, F32 = "bfloat16", "float16", "float32"
TILE = triton(64, 16, 32)


def _pallas(name: str, dtype: str, compute: Callable[[Any, Any], Any]) -> Program:
    def kernel(a: Any, b: Any, out: Any) -> None:
        out[...] = compute(a[...], b[...]).astype(out.dtype)

    tile = array(dtype, 32, 32)
    call = pallas.pallas_call(
        kernel, out_shape=tile, name=name, compiler_params=pallas_triton.CompilerParams()
    )
    return Program(f"pallas_{name}", call, (tile, tile), about=f"Pallas on {dtype}")


def _kernels() -> Iterator[Program]:
    def in_loop(a: Any, b: Any) -> Any:
        def step(_: Any, total: Any) -> Any:
            return total + jnp.dot(a.astype(F16), b.astype(F16), preferred_element_type=F32)

        return jax.lax.fori_loop(0, 4, step, jnp.zeros(a.shape, F32))

    yield _pallas("tf32", F32, jnp.dot)
    yield _pallas("highest", F32, lambda a, b: jnp.dot(a, b, precision="highest"))
    yield _pallas("x3", F32, lambda a, b: jnp.dot(a, b, precision="BF16_BF16_F32_X3"))
    yield _pallas("cast_in_loop", F32, in_loop)
    yield _pallas("fp8", E4M3, lambda a, b: jnp.dot(a, b, preferred_element_type=F32))
    yield _pallas("int8", "int8", lambda a, b: jnp.dot(a, b, preferred_element_type="int32"))
    yield _pallas("dot", F32, jnp.add)


def _tiles() -> Iterator[Program]:
    def swapped(a: Any, b: Any) -> Any:
        return jnp.einsum("bmhk,bnhk->bhnm", a, b, preferred_element_type=BF16)

    tiles = {"narrow": (64, 8, 32, 4), "shallow": (64, 16, 16, 4), "two_warps": (64, 16, 32, 2)}
    for name, tile in tiles.items():
        yield dot(f"fp8_{name}", E4M3, E4M3, triton(*tile), preferred_element_type=F32)
    heads = (array(E4M3, 2, 256, 4, 128), array(E4M3, 2, 512, 4, 128))
    for name, options in [("tall", TILE), ("wide", triton(16, 64, 32))]:
        yield Program(f"fp8_{name}", swapped, heads, options, "FP8 with heads", 2 * 8 * 256 * 512 * 128)
    yield dot("x9", F32, F32, triton(16, 8, 16, 2), precision="BF16_BF16_F32_X9")


def _sizes() -> Iterator[Program]:
    for name, options in [("triton", TILE), ("cublas", CUBLAS)]:
        yield dot(f"odd_m_{name}", BF16, BF16, options, (509, 256, 640))
        yield dot(f"odd_k_{name}", BF16, BF16, options, (509, 588, 640))
        yield dot(f"odd_n_{name}", BF16, BF16, options, (512, 256, 637))
    weights = array(BF16, 256, 640)
    yield Program("offset_triton", lambda a, b: a[:, 3:259] @ b, (array(BF16, 384, 512), weights), TILE)
    flat = (array(BF16, 1 << 18), weights)
    yield Program("offset_cublas", lambda a, b: a[3 : 3 + 384 * 256].reshape(384, 256) @ b, flat, CUBLAS)
    yield dot("split_k", BF16, BF16, triton(16, 8, 16, 2), (16, 65531, 16))
    yield dot("odd_fp8", E4M3, E4M3, CUBLAS, (510, 1001, 768), preferred_element_type=BF16)


def _others() -> Iterator[Program]:
    def scaled_after(a: Any, b: Any, scale: Any) -> Any:
        product = jax.lax.optimization_barrier(jnp.dot(a, b, preferred_element_type=BF16))
        return jnp.clip(product / scale.astype(BF16), -448, 448).astype(E4M3)

    def widened(a: Any, b: Any) -> Any:
        return a.astype(F32) @ b.astype(F32)

    fp8 = (array(E4M3, 384, 256), array(E4M3, 256, 640), array(F32))
    yield Program("scaled_after", scaled_after, fp8, CUBLAS, "FP8 with a scale on the result")
    yield Program("widened", widened, (array(BF16, 384, 256), array(BF16, 256, 640)), CUBLAS)
    yield dot("int8_result", "int8", "int8", {})
    vectors = (array(F32, 384, 256), array(F32, 256), array(F32, 256))
    yield Program("two_vectors", lambda a, b, c: (a @ b, a @ c), vectors, flops=4 * 384 * 256)
    yield Program("sort", jnp.argsort, (array(F32, 4, 64),))


def _two_types(a: Any, b: Any) -> Any:
    return jnp.dot(jnp.dot(a.astype(BF16), b.astype(BF16), preferred_element_type=F32), b)


def _transposed() -> Iterator[Program]:
    """For FP8, XLA makes K contiguous in both operands, so N is a row length only in the wider result."""
    for n in (514, 520):
        yield dot(f"fp8_n{n}", E4M3, E4M3, CUBLAS, (512, 256, n), preferred_element_type=BF16)


def programs() -> list[Program]:
    return [
        *_kernels(),
        *_tiles(),
        *_sizes(),
        *_others(),
        _pallas("two_types", F32, _two_types),
        *_transposed(),
    ]
