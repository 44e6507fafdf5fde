"""The right values on XProf's own pages, where the correction differs from XProf. Durations are made up."""

import subprocess
import sys

import pytest

from support import Module, Profile, hide_ops, one, table_rows
from support.op_stats import by_name, read_op_stats
from support.rates import PRODUCTS, SIZE, assert_right_rates, products_of_each_type
from support.xprof import convert


def page(folder, name):
    return convert(sorted(folder.glob("*.xplane.pb")), name)


@pytest.mark.parametrize("hosts", [["a"], ["a", "b"]])
def test_each_math_type_reads_its_share_of_its_own_peak(xf, make_run, hosts):
    xf(run := make_run(products_of_each_type(), hosts=hosts))
    assert_right_rates(lambda name: page(run, name))
    ops = by_name(read_op_stats(run))
    for name in PRODUCTS:
        assert ops[name].model_flops == ops[name].model_flops_v2 == 3 * len(hosts) * 2 * SIZE**3
        assert ops[name].flops == pytest.approx(ops[name].flops_v2)


def test_an_op_on_a_slower_kind_of_gpu_reads_its_share_of_that_gpus_peak(xf, make_run):
    profiles = []
    for program, (gpu, tflops, times) in enumerate([("h100", 600, 10), ("a100", 234, 1)], 1):
        module, profile = Module(f"jit_{gpu}", program), Profile(gpu)
        call = module.cublas(*module.parameters(*[f"bf16[{SIZE},{SIZE}]"] * 2), name=gpu)
        profile.add_gpu(gpu).launch("made_up", call, ns=2 * SIZE**3 / tflops / 1000, times=times)
        profiles.append(profile)
    xf(run := make_run(*profiles))
    rows = table_rows(page(run, "roofline_model"))
    shares = {row["operation"]: row["compute_efficiency"] for row in rows}
    assert (shares["h100"], shares["a100"]) == pytest.approx((600 / 1070.5, 234 / 311.9), rel=0.005)


def precisions(xf, run):
    xf(run)
    shown = page(run, "overview_page")[0]["p"]
    return shown["device_compute_16bit_percent"], shown["device_compute_32bit_percent"]


@pytest.mark.parametrize(
    ("name", "shares"),
    [
        ("h100-bf16-matmul", ("100.0%", "0.0%")),
        ("h100-tf32-matmul", ("0.0%", "100.0%")),
        ("h100-fp32-highest", ("0.0%", "100.0%")),
    ],
)
def test_the_overviews_precisions_follow_the_math_type(xf, make_run, name, shares):
    run = make_run(name)
    assert precisions(xf, run) == shares
    advice = page(run, "overview_page")[3]["p"]["precision_statement"]
    assert ("replace more 32-bit Ops" in advice) == (shares[0] == "0.0%")


def test_the_overviews_precisions_of_other_kernels(xf, make_run):
    module, first, second = Module(), Profile("a"), Profile("b")
    narrow, wide = module.parameters("bf16[64,64]", "f32[64,64]")
    gpu = first.add_gpu("h100")
    gpu.launch(None, module.fusion(lambda inner, x: inner.add("negate", "f32[64]", x), narrow), ns=400)
    gpu.launch("named_half", module.elementwise(wide), ns=150)
    gpu.launch("ncclDevKernel_AllReduce_Sum_f32_RING_LL", ns=5000)
    gpu.memcpy()
    gpu = second.add_gpu("h100")
    gpu.launch("void add_kernel<__nv_bfloat16, float>()", ns=200)
    gpu.launch("relu", tf_op="a/Relu:Relu", shape="(bfloat16[8,8])", ns=150)
    gpu.launch("void add_kernel<float>()", ns=100)
    gpu.launch("of_no_known_type", ns=5000)
    assert precisions(xf, make_run(first, second)) == ("75.0%", "25.0%")


def test_a_fusion_without_a_name_in_a_graph_takes_that_of_its_product(xf, make_run):
    module, profile = Module(), Profile()
    fusion = module.fusion(
        lambda inner, a, b: inner.dot(a, b, op_name="jit(f)/scan/dot_general"),
        *module.parameters("bf16[4096,4096]", "bf16[4096,4096]"),
        kind="kCustom",
        name="gemm_fusion_dot",
        op_name="",
        config={"fusion_backend_config": {"kind": "__triton_gemm"}},
    )
    profile.add_gpu("h100").launch(None, fusion, ns=300_000, times=2)
    hide_ops(profile)
    xf(run := make_run(profile))
    rows = table_rows(page(run, "framework_op_stats"))
    assert one(rows, operation="jit(f)/scan/dot_general")["gpu_tensorcore_utilization"] == 1


def hlo_op_times(folder):
    rows = table_rows(page(folder, "hlo_stats"))
    return {row["hlo_op_name"]: row["total_self_time"] for row in rows if row["hlo_op_name"] != "IDLE"}


def assert_hlo_op_stats_has_its_rows_again(xf, make_run, plain, hidden):
    expected = hlo_op_times(make_run(plain, name="plain"))
    assert len(hlo_op_times(make_run(hidden, name="hidden")).keys() & expected) < len(expected) / 2
    xf(run := make_run(hidden))
    assert hlo_op_times(run) == pytest.approx(expected)


def test_hlo_op_stats_has_the_rows_of_ops_in_graphs(xf, make_run, tmp_path):
    hidden = Profile.read(make_run("transformer", name="source"))
    hide_ops(hidden)
    assert_hlo_op_stats_has_its_rows_again(xf, make_run, "transformer", hidden.write(tmp_path))


@pytest.mark.parametrize("name", ["jax-mi300-attention", "jax-mi300-gemm"])
def test_hlo_op_stats_has_the_rows_of_real_runs_with_their_ops_hidden(xf, make_run, shared, tmp_path, name):
    (plain,) = (shared / "corpus" / name).glob("*.xplane.pb")
    hidden = tmp_path / plain.name
    subprocess.run([sys.executable, "-B", shared / "tools/disguise.py", "graphs", plain, hidden], check=True)
    assert_hlo_op_stats_has_its_rows_again(xf, make_run, plain, hidden)
