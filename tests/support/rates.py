"""A product of each math type at a made-up rate, and what XProf's pages must show for it."""

import pytest

from . import Module, Profile, one
from .xprof import table_rows

SIZE = 8192
# Storage type, kernel, options, TFLOP/s, and the H100's peak for that arithmetic at 1,980 MHz.
PRODUCTS = {
    "bf16": ("bf16", "nvjet_tst_256x128_64x4_1x2_h_bz_coopA_NNT", {}, 600, 1070.5),
    "tf32": ("f32", "sm90_xmma_gemm_f32f32_tf32f32_f32_nn_n_tilesize128x128x32", {}, 400, 535.3),
    "fp32": (
        "f32",
        "sm80_xmma_gemm_f32f32_f32f32_f32_nn_n_tilesize128x128x8_stage3_ffma_aligna4",
        {"precision": "highest"},
        45,
        66.9,
    ),
    "fp8": (
        "f8e4m3fn",
        "nvjet_qqtst_256x128_128x4_1x2_h_bz_coopA_TNT",
        {"target": "__cublas$lt$matmul$f8", "result": "bf16"},
        1300,
        2141.1,
    ),
    "fp64": ("f64", "sm90_xmma_gemm_f64f64_f64f64_f64_nn_n_tilesize128x128x16_tensor16x8x8", {}, 55, 66.9),
}


def products_of_each_type():
    """An op for each of PRODUCTS, under that name."""
    module, profile = Module(), Profile()
    gpu = profile.add_gpu("h100")
    for name, (storage, kernel, options, tflops, _) in PRODUCTS.items():
        operands = module.parameters(*[f"{storage}[{SIZE},{SIZE}]"] * 2)
        call = module.cublas(*operands, name=name, op_name=f"jit(f)/{name}/dot_general", **options)
        gpu.launch(kernel, call, ns=2 * SIZE**3 / tflops / 1000, times=3)
    return profile


def nodes(tree):
    yield tree
    for child in tree.get("children", []):
        yield from nodes(child)


def assert_right_rates(page_of):
    """`page_of(name)` gives a page's data for products_of_each_type()."""
    roofline, stats = (table_rows(page_of(name)) for name in ("roofline_model", "hlo_stats"))
    tree = list(nodes(page_of("op_profile")["byProgramExcludeIdle"]))
    for name, (*_, tflops, peak) in PRODUCTS.items():
        share = pytest.approx(tflops / peak, rel=0.005)
        assert next(row for row in roofline if row["operation"] == name)["compute_efficiency"] == share
        # Op Profile's data is weighted by the op's share of the time, and its page divides by that again.
        metrics = next(node for node in tree if node["name"] == name)["metrics"]
        assert metrics["flops"] * tree[0]["metrics"]["rawTime"] / metrics["rawTime"] == share
        assert one(stats, hlo_op_name=name)["model_flop_rate"] == pytest.approx(tflops * 1000, rel=0.001)
