"""Every form of matrix op: its FLOPs, its types, and the verdict that its HLO alone gives.

Durations and library kernel names in here are made up, and too slow for a rate to prove anything.
"""

import json
import re

import pytest

from support import TESTDATA, Module, Profile, one

SLOW = 10**9


@pytest.fixture
def read(report):
    """The op's row and its kernel's row, when the kernel's name tells nothing."""

    def of(instruction, gpu="h100", jax="0.12.1", ns=SLOW):
        profile = Profile(jax=jax)
        profile.add_gpu(gpu).launch("k", instruction, ns=ns)
        run = report(profile)
        return one(run["ops"]), one(run["kernels"])

    return of


def verdict(kernel):
    return kernel["eligible"], kernel["uses_tensor_core"], kernel["math_type"]


@pytest.mark.parametrize("name", ["zoo-t4", "zoo-a100", "zoo-h100", "zoo-b200", "corners"])
def test_the_hlo_predicts_what_the_compilers_ptx_holds(report, name):
    run, checked = report(name), 0
    for case in json.loads((TESTDATA / name / "truth.json").read_text()):
        for truth in case["kernels"]:
            if truth["uses_tensor_core"] is None:
                continue
            kernel = one(run["kernels"], module=case["module"], hlo_op=truth["hlo_op"])
            assert kernel["uses_tensor_core"] == ("yes" if truth["uses_tensor_core"] else "no"), case
            assert not truth["uses_tensor_core"] or kernel["math_type"] in truth["math_types"], case
            checked += 1
        if case["flops"] and case["module"] != "jit_bf16x3_cublas":
            ops = [op for op in run["ops"] if op["module"] == case["module"]]
            assert sum(op["matrix_flops"] * op["executions"] for op in ops) == case["flops"], case
    assert checked > 20


def test_a_pallas_kernel_has_unknown_flops(report):
    op = one(report("corners")["ops"], module="jit_pallas_cast_in_loop")
    assert (op["matrix_flops"], op["math_type"]) == (None, "f16")


def pallas_config():
    (hlo,) = (each for each in Profile.read(TESTDATA / "corners").hlo() if "highest" in each.hlo_module.name)
    (call,) = (each for each in hlo.hlo_module.computations[-1].instructions if each.opcode == "custom-call")
    return call.backend_config.decode()


def test_pallas_bytecode_that_is_damaged_or_newer_is_never_taken_as_proof(report):
    config, module, profile = pallas_config(), Module(), Profile()
    gpu, tile = profile.add_gpu(), module.parameter("f32[32,32]")
    escapes = [match.span() for match in re.finditer(r"\\[0-9A-F]{2}", config)]
    damaged = [config[:start] + "\\FE" + config[end:] for start, end in escapes]
    newer = config.replace("R\\0DMLIR", "R\\0FMLIR")
    for text in [*damaged, *(config[:start] for start, _ in escapes[::20]), newer]:
        call = module.custom_call("__gpu$xla.gpu.triton", "f32[32,32]", tile, config=text)
        gpu.launch("k", call, ns=SLOW)
    kernels = report(profile)["kernels"]
    assert {kernel["confidence"] for kernel in kernels} == {"likely", "unknown"}
    assert one(kernels, hlo_op=call.name)["math_type"] is None


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16", ("yes", "yes", "bf16")),
        ("tcgen05.mma.cta_group::1.kind::f16", ("yes", "yes", None)),
        ("nvvm.mma_layout", ("no", "no", None)),
    ],
)
def test_a_mosaic_kernel_is_judged_by_the_instructions_in_it(read, code, expected):
    module = Module()
    config = f'{{module = "ML\\EFR\\00stable_mosaic_gpu\\00mm_mosaic_gpu\\00{code}\\00"}}'
    op, kernel = read(module.custom_call("mosaic_gpu_v2", "f32[64,64]", config=config))
    assert verdict(kernel) == expected
    assert op["signature"] == "kernel mm_mosaic_gpu_kernel f32[64,64]"


@pytest.mark.parametrize(
    ("gpu", "jax", "dtype", "how", "expected"),
    [
        ("a100", "0.11.0", "f32", {"precision": "high"}, ("yes", "no", "f32")),
        ("a100", "0.11.1", "f32", {"precision": "high"}, ("yes", "yes", "tf32")),
        ("a100", None, "f32", {"precision": "high"}, ("yes", "no", "f32")),
        ("a100", "0.4.30", "f32", {"algorithm": "BF16_BF16_F32_X9"}, ("yes", "yes", "bf16")),
        ("b200", "0.10.2", "f64", {}, ("yes", "no", "f64")),
        ("b200", "0.11.0", "f64", {}, ("yes", "yes", "f64")),
        ("l4", "0.12.1", "f64", {}, ("no", "no", "f64")),
        ("l4", "0.12.1", "f8e4m3fn", {"tile": (16, 16, 32)}, ("yes", "yes", "fp8")),
        ("a100", "0.12.1", "f8e4m3fn", {}, ("yes", "yes", "f16")),
        ("h100", "0.10.2", "f8e4m3fn", {"precision": "highest"}, ("yes", "yes", "fp8")),
        ("h100", "0.12.1", "f8e4m3fn", {"precision": "highest"}, ("yes", "yes", "f16")),
        ("h100", "0.12.1", "f8e4m3fn", {"warps": 16}, ("yes", "yes", "fp8")),
        ("b200", "0.12.1", "f8e4m3fn", {"warps": 16}, ("yes", "yes", "f16")),
        ("v100", "0.4.20", "f16", {}, ("yes", "no", "f32")),
        ("mi300x", "0.8.0", "f32", {"precision": "highest"}, ("yes", "yes", "f32")),
    ],
)
def test_triton_by_gpu_and_version(read, gpu, jax, dtype, how, expected):
    module = Module()
    fusion = module.triton_gemm(*module.parameters(f"{dtype}[512,256]", f"{dtype}[256,768]"), **how)
    assert verdict(read(fusion, gpu, jax)[1]) == expected


@pytest.mark.parametrize(
    ("gpu", "lhs", "how", "expected"),
    [
        ("a100", "f32[512,256]", {}, ("yes", "yes", "tf32")),
        ("a100", "f32[512,256]", {"algorithm": "F32_F32_F32"}, ("no", "no", "f32")),
        ("a100", "f32[2,256]", {}, ("yes", "unknown", None)),
        ("a100", "bf16[256]", {}, ("yes", "unknown", None)),
        ("a100", "s32[512,256]", {}, ("no", "no", None)),
        ("t4", "f32[512,256]", {}, ("no", "no", "f32")),
        ("p100", "f16[512,256]", {}, ("no", "no", "f32")),
        ("mi300x", "f32[512,256]", {}, ("yes", "yes", "f32")),
    ],
)
def test_cublas_by_gpu_precision_and_shape(read, gpu, lhs, how, expected):
    module = Module()
    call = module.cublas(*module.parameters(lhs, f"{lhs.split('[')[0]}[256,768]"), **how)
    assert verdict(read(call, gpu)[1]) == expected


def test_a_dense_layer_at_batch_two_is_counted_from_its_shapes(read):
    module = Module()
    op, _ = read(module.cublas(*module.parameters("f32[2,73]", "f32[73,256]")))
    assert (op["matrix_flops"], op["signature"]) == (74_752, "dot f32[2,73] x f32[73,256]")


def test_a_users_own_padding_counts_as_work(read):
    module = Module()
    a, b, zero = module.parameters("bf16[2,64]", "bf16[64,32]", "bf16[]")
    padding = {"dimensions": [{"edge_padding_high": 6}, {}]}
    padded = module.add("pad", "bf16[8,64]", a, zero, padding_config=padding, op_name="jit(f)/jit(_pad)/pad")
    assert read(module.cublas(padded, b))[0]["matrix_flops"] == 2 * 8 * 64 * 32


@pytest.mark.parametrize("direction", ["Forward", "BackwardInput", "BackwardFilter"])
def test_a_convolution_has_the_same_flops_in_each_direction(read, direction):
    call = Module().cudnn_convolution("f16[8,32,32,64]", "f16[3,3,16,96]", direction, stride=2, padding=1)
    op, kernel = read(call)
    assert op["matrix_flops"] == 2 * (8 * 16 * 16 * 96) * 16 * 9
    assert op["signature"].endswith("window 3x3, stride 2x2, padding 1_1x1_1, groups 4")
    assert verdict(kernel) == ("yes", "yes", "f16")


def test_a_depthwise_convolution_may_go_either_way(read):
    _, kernel = read(Module().cudnn_convolution("f16[8,32,32,64]", "f16[3,3,1,64]"))
    assert verdict(kernel)[:2] == ("yes", "unknown")


@pytest.mark.parametrize(("window", "confidence"), [(1, "proven"), (3, "likely")])
def test_a_rate_proves_nothing_where_winograd_could_reach_it(read, window, confidence):
    call = Module().cudnn_convolution(
        "f32[64,64,64,256]", f"f32[{window},{window},256,256]", padding=window // 2
    )
    flops = 2 * 64**3 * 256 * 256 * window**2
    assert read(call, "a100", ns=flops / 80e3)[1]["confidence"] == confidence


FULL = 2 * 2 * 8 * 1024 * 1024


@pytest.mark.parametrize(
    ("target", "config", "flops"),
    [
        ("fmhaSoftmax", {"mask_type": "NO_MASK"}, FULL * (64 + 32)),
        ("fmhaSoftmax", {"mask_type": "PADDING"}, FULL * (64 + 32)),
        ("fmhaSoftmax", {"mask_type": "CAUSAL"}, FULL * (64 + 32) // 2),
        ("fmhaScaleBiasSoftmax", {"is_causal_mask": True}, FULL * (64 + 32) // 2),
        ("fmhaSoftmax", {"mask_type": "CAUSAL", "sliding_window_length": 512}, FULL * (64 + 32) * 3 // 8),
        ("fmhaSoftmaxBackward", {"mask_type": "NO_MASK"}, FULL * (3 * 64 + 2 * 32)),
        ("fmhaSoftmax", {"intermediate_tensor_shape": {}}, None),
    ],
)
def test_cudnn_attention(read, target, config, flops):
    module = Module()
    operands = module.parameters("bf16[2,1024,8,64]", "bf16[2,1024,2,64]", "bf16[2,1024,2,32]")
    scores = {"intermediate_tensor_shape": {"dimensions": ["2", "8", "1024", "1024"]}}
    config = {"cudnn_fmha_backend_config": scores | config}
    op, kernel = read(
        module.custom_call(f"__cudnn${target}", "(bf16[2,8,1024,32], u8[0])", *operands, config=config)
    )
    assert (op["matrix_flops"], verdict(kernel)) == (flops, ("yes", "yes", "bf16"))


@pytest.mark.parametrize(("mask", "scores"), [(0, 256 * 1024), (2, 256 * 128), (4, 256 * (1024 - 128))])
def test_transformer_engine_attention(read, mask, scores):
    module = Module()
    sizes = {"input_batch": 2, "attn_heads": 8, "q_max_seqlen": 256, "kv_max_seqlen": 1024, "mask_type": mask}
    sizes |= {"qk_head_dim": 64, "v_head_dim": 64, "window_size_left": -1}
    config = "{" + ", ".join(f"{key} = {value} : i64" for key, value in sizes.items()) + "}"
    operands = module.parameters("bf16[2,256,8,64]", "bf16[2,1024,8,64]", "bf16[2,1024,8,64]")
    op, _ = read(
        module.custom_call("te_fused_attn_forward_ffi", "bf16[2,256,8,64]", *operands, config=config)
    )
    assert op["matrix_flops"] == 2 * 2 * 8 * scores * 128


@pytest.mark.parametrize(
    ("target", "config", "flops"),
    [
        (
            "te_gemm_ffi",
            "{lhs_axis_boundary = 2, rhs_axis_boundary = 1, rhs_transposed = true}",
            2 * 512 * 256 * 768,
        ),
        (
            "te_gemm_v2_ffi",
            '{a = "rhs_transposed = false", config = {lhs_axis_boundary = 2, rhs_axis_boundary = 1, '
            "rhs_transposed = true}}",
            2 * 512 * 256 * 768,
        ),
        ("te_gemm_ffi", "{lhs_axis_boundary = 2, rhs_axis_boundary = 1, rhs_transposed = false}", None),
        (
            "te_gemm_ffi",
            "{collective_op = 1, lhs_axis_boundary = 2, rhs_axis_boundary = 1, rhs_transposed = true}",
            None,
        ),
        ("te_grouped_gemm_ffi", "{K = 256 : i64, M = 512 : i64, N = 96 : i64}", 2 * 512 * 256 * 96),
    ],
)
def test_transformer_engine_gemms(read, target, config, flops):
    module = Module()
    operands = module.parameters("f8e4m3fn[4,128,256]", "f32[1]", "f8e4m3fn[768,256]", "f32[1]")
    op, kernel = read(module.custom_call(target, "bf16[4,128,768]", *operands, config=config))
    assert (op["matrix_flops"], kernel["math_type"]) == (flops, "fp8")


def test_a_grouped_gemm_leaves_the_groups_out_and_its_rate_proves_nothing(read):
    module = Module()
    operands = module.parameters("bf16[8192,4096]", "bf16[8,4096,4096]", "s32[8]")
    numbers = {"lhs_contracting_dimensions": ["1"], "rhs_contracting_dimensions": ["1"]}
    ragged = {"dot_dimension_numbers": numbers, "lhs_ragged_dimensions": ["0"], "rhs_group_dimensions": ["0"]}
    config = {
        "grouped_gemm_backend_config": {"gemm_backend_config": {}, "ragged_dot_dimension_numbers": ragged}
    }
    call = module.custom_call(
        "__cublas$lt$groupedMatmul", "(bf16[8192,4096], s8[4])", *operands, config=config
    )
    op, kernel = read(call, ns=500_000)
    assert (op["matrix_flops"], kernel["confidence"]) == (2 * 8192 * 4096 * 4096, "likely")


def test_a_block_scaled_call_contracts_the_last_dimensions(read):
    module = Module()
    operands = module.parameters(
        "f4e2m1fn[2,512,256]", "f4e2m1fn[2,768,256]", "f8e8m0fnu[2,512,8]", "f8e8m0fnu[2,768,8]"
    )
    op, kernel = read(
        module.custom_call("__cudnn$blockScaledDot", "(bf16[2,512,768], u8[0])", *operands), "b200"
    )
    assert (op["matrix_flops"], kernel["math_type"]) == (2 * 2 * 512 * 768 * 256, "fp4")


@pytest.mark.parametrize(("gpu", "math"), [("h100", "bf16"), ("b200", "fp8")])
def test_a_scaled_dot_in_triton_needs_blackwell(read, gpu, math):
    def body(inner, a, b, *scales):
        numbers = {"lhs_contracting_dimensions": [1], "rhs_contracting_dimensions": [0]}
        return inner.add("scaled-dot", "bf16[512,768]", a, b, *scales, dot_dimension_numbers=numbers)

    module = Module()
    operands = module.parameters(
        "f8e4m3fn[512,256]", "f8e4m3fn[256,768]", "f8e8m0fnu[512,8]", "f8e8m0fnu[8,768]"
    )
    op, kernel = read(module.triton_gemm(*operands, body=body), gpu)
    assert (op["matrix_flops"], kernel["math_type"]) == (2 * 512 * 256 * 768, math)


@pytest.mark.parametrize(
    ("kind", "config", "expected"),
    [
        ("kLoop", None, ("no", "proven")),
        ("kCustom", {"native_emitter_backend_config": {}}, ("no", "proven")),
        ("kCustom", {"fusion_backend_config": {"kind": "__cudnn$fusion"}}, ("yes", "likely")),
        (
            "kCustom",
            {"kind": "__custom_fusion", "custom_fusion_config": {"name": "cutlass_gemm"}},
            ("yes", "likely"),
        ),
        ("kCustom", {"fusion_backend_config": {"kind": "__not_invented_yet"}}, ("unknown", "unknown")),
        ("kLoop", {"fusion_backend_config": {"kind": "__not_invented_yet"}}, ("unknown", "unknown")),
        ("kCustom", None, ("unknown", "unknown")),
    ],
)
def test_only_an_emitter_that_we_know_proves_anything(read, kind, config, expected):
    module = Module()
    operands = module.parameters("bf16[512,256]", "bf16[256,768]")
    op, kernel = read(module.fusion(lambda inner, a, b: inner.dot(a, b), *operands, kind=kind, config=config))
    assert (kernel["uses_tensor_core"], kernel["confidence"]) == expected
    assert op["matrix_flops"] == 2 * 512 * 256 * 768


@pytest.mark.parametrize(
    ("target", "flops", "uses"),
    [
        ("__cudnn$norm", 0, "no"),
        ("__cudnn$convReorderFilter", 0, "no"),
        ("__cub$DeviceRadixSort", 0, "no"),
        ("te_grouped_gemm_d2h_group_sizes_ffi", 0, "no"),
        ("te_norm_forward_ffi", 0, "no"),
        ("cusolver_getrf_ffi", None, "unknown"),
        ("triton_kernel_call", None, "unknown"),
        ("PinballSimulation", None, "unknown"),
    ],
)
def test_calls_without_a_known_product(read, target, flops, uses):
    module = Module()
    op, kernel = read(module.custom_call(target, "f32[64,64]", module.parameter("f32[64,64]")))
    assert (op["matrix_flops"], kernel["uses_tensor_core"]) == (flops, uses)


@pytest.mark.parametrize(
    ("shapes", "contract"),
    [
        (("bf16[8,16]", "bf16[32,8]"), ([1], [0])),
        (("bf16[8,16]", "bf16[16,8]"), ([70], [0])),
        (("bf16[8,16]", "bf16[16,8]"), ([-1], [0])),
        ((f"bf16[{2**40},{2**20}]", f"bf16[{2**20},{2**40}]"), ([1], [0])),
    ],
)
def test_sizes_that_make_no_sense_give_unknown_flops(read, shapes, contract):
    module = Module()
    assert read(module.cublas(*module.parameters(*shapes), contract=contract))[0]["matrix_flops"] is None
