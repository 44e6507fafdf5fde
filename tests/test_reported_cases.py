"""Cases that users have reported of other tools, with the inputs that they gave. Durations and kernel
names that they did not give are made up. More are in the tests of verdicts, names, devices and findings."""

import pytest

from support import Module, Profile, hide_ops, one

H100_BF16 = 132 * 4096 * 1.98e9


def one_call(preset, name, lhs, rhs, ns, times=1, **options):
    module, profile = Module(), Profile()
    call = module.cublas(*module.parameters(lhs, rhs), **options)
    profile.add_gpu(preset).launch(name, call, ns=ns, times=times)
    return profile


def verdict(row):
    return row["eligible"], row["uses_tensor_core"], row["confidence"], row["math_type"]


def test_xprofs_kernel_and_op_pages_agree_on_tf32(xf, xprof, make_run):
    xf(make_run("h100-tf32-matmul"))
    server = xprof()
    kernel = max(server.rows("kernel_stats"), key=lambda row: row["total_duration_us"])
    op = one(server.rows("framework_op_stats"), operation=kernel["op_name"])
    assert (kernel["is_op_tensor_core_eligible"], kernel["is_kernel_using_tensor_core"]) == (True, True)
    assert op["gpu_tensorcore_utilization"] == pytest.approx(1)


def test_the_kernels_of_one_op_name_agree_on_eligibility_in_xprof(xf, xprof, make_run):
    module, profile = Module(), Profile()
    gpu = profile.add_gpu("l40s")
    for op_name in ("sequential/dense/MatMul", ""):
        for inputs, outputs in ((784, 128), (128, 10)):
            operands = module.parameters(f"f32[128,{inputs}]", f"f32[{inputs},{outputs}]")
            call = module.cublas(*operands, op_name=op_name)
            gpu.launch("cutlass_80_tensorop_s1688gemm_64x64_16x6_nn_align4", call, ns=9000)
            gpu.launch(None, module.elementwise(module.element(call), op_name=op_name), ns=2000)
    xf(make_run(profile))
    answers = {}
    for row in xprof().rows("kernel_stats"):
        answers.setdefault(row["op_name"], set()).add(row["is_op_tensor_core_eligible"])
    # Rows without an op name have nothing in common, and XProf lets them differ.
    assert answers == {"sequential/dense/MatMul": {True}, "": {True, False}}


@pytest.mark.parametrize("name", ["nvjet_sm90_hss_320x128", "mystery"])
def test_77_percent_of_the_datasheets_fp16_peak_is_proof_whatever_the_name(report, name):
    ns = 2 * 8192**3 / (0.77 * 989.4e3)
    (op,) = report(one_call("h100", name, "f16[8192,8192]", "f16[8192,8192]", ns))["ops"]
    assert verdict(op) == ("yes", "yes", "proven", "f16")
    assert op["utilization"] == pytest.approx(0.77 * 989.4e12 / H100_BF16, rel=1e-3)


def test_fp16_operands_are_no_evidence_against_an_sgemm(report):
    name = "volta_fp16_sgemm_fp16_32x32_sliced1x4_nn"
    (op,) = report(one_call("v100", name, "f16[1024,1024]", "f16[1024,1024]", 400_000))["ops"]
    assert (op["storage_type"], *verdict(op)) == ("f16", "yes", "no", "likely", "f32")
    assert op["peak_flops"] == pytest.approx(80 * 128 * 1.53e9)


@pytest.mark.parametrize(("batch", "flops"), [(1, 37_376), (2, 74_752)])
def test_a_dense_layers_flops_follow_its_batch(report, batch, flops):
    (op,) = report(one_call("a100", "mystery", f"f32[{batch},73]", "f32[73,256]", 4000))["ops"]
    assert op["matrix_flops"] == flops


def test_a_forward_pass_traced_50_times_in_graphs_has_its_rows_in_xprof(xf, xprof, make_run):
    module, profile = Module(), Profile(jax="0.11.0")
    gpu = profile.add_gpu("a100")
    x, w = module.parameters("bf16[1024,1024]", "bf16[1024,1024]")
    plan = []
    for _ in range(3):
        call = module.cublas(x, w)
        x = module.elementwise(module.element(call))
        plan += [("ampere_bf16_s16816gemm_bf16_128x128_ldg8_f2f_stages_32x5_nn", call), (None, x)]
    for name, op in plan * 50:
        gpu.launch(name, op, ns=12_000)
    hide_ops(profile, op="command_buffer_3")
    xf(make_run(profile))
    rows = {row["hlo_op_name"]: row["occurrences"] for row in xprof().rows("hlo_stats")}
    rows.pop("IDLE", None)
    assert rows == {op.name: 50 for _, op in plan}


def test_ids_above_32_bits_and_unknown_dtypes_are_no_obstacle(report):
    module, profile = Module(), Profile()
    call = module.cublas(*module.parameters("bf16[512,256]", "bf16[256,128]"))
    module.parameter("f32[4]").proto.shape.element_type = 99
    assert call.proto.id > 2**32
    profile.add_gpu("h100").launch("mystery", call)
    (op,) = report(profile)["ops"]
    assert (op["matrix_flops"], op["math_type"]) == (2 * 512 * 256 * 128, "bf16")


def test_a_tiny_fp32_product_is_tf32_only_if_its_kernel_is(report):
    for name, expected in [
        ("cutlass_80_tensorop_s1688gemm_64x64_16x6_nn_align1", ("yes", "tf32")),
        ("ampere_sgemm_32x32_sliced1x4_nn", ("no", "f32")),
    ]:
        (op,) = report(one_call("rtx3090", name, "f32[2,10]", "f32[10,2]", 3000))["ops"]
        assert (op["matrix_flops"], op["uses_tensor_core"], op["math_type"]) == (80, *expected)
