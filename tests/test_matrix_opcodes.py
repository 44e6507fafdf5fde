"""Instructions around the products: unfused opcodes, asynchronous ops, nested fusions and Triton's epilogues.

Durations and kernel names are made up, and tell nothing.
"""

import pytest

from support import Module, Profile, one


@pytest.fixture
def judge(report):
    def of(instruction):
        profile = Profile()
        profile.add_gpu("h100").launch("k", instruction, ns=10**9)
        run = report(profile)
        kernel = one(run["kernels"])
        return kernel["uses_tensor_core"], kernel["confidence"], one(run["ops"])["matrix_flops"]

    return of


@pytest.mark.parametrize(
    ("opcode", "shape", "expected"),
    [
        ("tanh", "f32[64,64]", ("no", "proven", 0)),
        ("sort", "f32[64,64]", ("no", "proven", 0)),
        ("copy", "f32[64,64]{0,1}", ("no", "proven", 0)),
        ("copy", "f32[64,64]", ("no", "likely", 0)),
        ("fft", "f32[64,64]", ("no", "likely", 0)),
        ("all-reduce-start", "f32[64,64]", ("no", "likely", 0)),
        ("send", "f32[64,64]", ("no", "likely", 0)),
        ("infeed", "f32[64,64]", ("no", "likely", 0)),
        ("cholesky", "f32[64,64]", ("unknown", "unknown", None)),
        ("async-start", "f32[64,64]", ("unknown", "unknown", None)),
        ("fusion", "f32[64,64]", ("unknown", "unknown", None)),
        ("not-invented-yet", "f32[64,64]", ("unknown", "unknown", None)),
    ],
)
def test_an_opcode_outside_any_fusion(judge, opcode, shape, expected):
    module = Module()
    assert judge(module.add(opcode, shape, module.parameter("f32[64,64]"))) == expected


def test_an_unfused_product_is_expected_to_be_a_loop_but_not_proven(judge):
    module = Module()
    assert judge(module.dot(*module.parameters("f16[8,16]", "f16[16,4]"))) == ("no", "likely", 1024)
    image, weights = module.parameters("f16[1,4,4,8]", "f16[1,1,8,2]")
    assert judge(module.convolution(image, weights)) == ("no", "likely", 2 * 16 * 8 * 2)


def test_an_asynchronous_op_is_the_work_that_it_starts(judge):
    module = Module()
    operands = module.parameters("bf16[512,256]", "bf16[256,768]")
    work = module.nested("async", lambda inner, a, b: inner.cublas(a, b), operands)
    start = module.add("async-start", work.result_shape(), *operands, calls=[work])
    assert judge(start) == ("yes", "likely", 2 * 512 * 256 * 768)


def test_a_loop_fusion_with_something_unknown_inside_proves_nothing(judge):
    module = Module()
    x = module.parameter("f32[64]")
    assert judge(module.fusion(lambda inner, x: inner.add("new-op", "f32[64]", x), x)) == ("no", "likely", 0)
    opaque = module.fusion(lambda inner, x: inner.custom_call("mine", "f32[64]", x), x)
    assert judge(opaque) == ("unknown", "unknown", None)


def test_products_in_nested_fusions_add_up(judge):
    def body(inner, a, b):
        return inner.dot(inner.fusion(lambda deeper, a, b: deeper.dot(a, b), a, b, kind="kCustom"), b)

    module = Module()
    fusion = module.triton_gemm(*module.parameters("bf16[512,256]", "bf16[256,256]"), body=body)
    assert judge(fusion) == ("yes", "likely", 2 * 2 * 512 * 256 * 256)


@pytest.mark.parametrize(("sizes", "math"), [([16, 64], "fp8"), ([64, 16], "f16")])
def test_a_tile_is_carried_back_through_a_transposition(report, sizes, math):
    def body(inner, a, b):
        product = inner.dot(a, b, "f32", config={"sizes": ["32"]})
        return inner.convert(inner.add("transpose", "f32[768,512]", product, dimensions=[1, 0]), "bf16")

    module, profile = Module(), Profile()
    tiles = {"output_tiles": [{"sizes": sizes}], "num_warps": "4"}
    config = {
        "fusion_backend_config": {"kind": "__triton_nested_gemm_fusion", "block_level_fusion_config": tiles}
    }
    operands = module.parameters("f8e4m3fn[512,256]", "f8e4m3fn[256,768]")
    profile.add_gpu("h100").launch("k", module.triton_gemm(*operands, body=body, config=config), ns=10**9)
    assert one(report(profile)["kernels"])["math_type"] == math
