"""Findings on the capture itself, and the manual's list of codes. Durations are made up."""

import re

import pytest

from support import TESTDATA, Module, Profile, one


def with_a_gemm(profile):
    module = Module()
    call = module.cublas(*module.parameters("bf16[4096,4096]", "bf16[4096,4096]"))
    profile.add_gpu().launch("nvjet_tst_128x256_64x4_2x1_v_bz_coopA_NNT", call, ns=200_000)
    return profile


def test_a_sound_capture_of_a_sound_product_has_no_findings(report):
    assert report(with_a_gemm(Profile()))["findings"] == []


def test_dropped_events_are_repeated_and_fail_a_gate(xf, report, tmp_path):
    path = with_a_gemm(Profile()).warn_of_dropped_events(6_317_194).write(tmp_path)
    run = report(path)
    finding = one(run["findings"], code="dropped-events")
    assert finding["message"] == "The profiler dropped 6317194 GPU events, so every total is partial."
    assert "gpu_max_activity_api_events" in finding["remedy"]
    assert finding["evidence"][0].startswith("Detected GPU events dropped")
    assert not run["complete"]
    xf("check", "--min-tensor-core-share", 50, path, status=1)


def test_a_gpu_without_events_is_nothing_captured(report):
    profile = Profile()
    profile.add_gpu()
    run = report(profile)
    finding = one(run["findings"], code="no-kernels")
    assert finding["message"].startswith("Nothing was captured")
    assert (finding["saving_ns"], run["summary"]["saving_ns"]) == (None, None)


def test_a_tpus_profile_gets_no_advice_on_cupti(report):
    profile = Profile()
    profile.plane("/device:TPU:0")
    assert "nothing to correct" in one(report(profile)["findings"], code="no-kernels")["remedy"]


def test_missing_hlo_is_a_fault_only_where_xla_ran(report):
    finding = one(report(with_a_gemm(Profile(hlo=False)))["findings"], code="no-hlo")
    assert "enable_hlo_proto" in finding["remedy"]
    assert finding["kernels"] == [0]
    assert "no-hlo" not in [each["code"] for each in report("tensorflow-cnn")["findings"]]


def test_kernels_that_stay_in_a_graph_give_the_flag_that_turns_graphs_off(report):
    profile = Profile()
    profile.add_gpu().launch(
        "k", hlo_op="command_buffer_1", hlo_module="jit_f", program_id=7, cuda_graph_id=1
    )
    findings = report(profile)["findings"]
    assert "--xla_gpu_enable_command_buffer=" in one(findings, code="unattributed-graphs")["remedy"]
    assert one(findings, code="no-hlo")["kernels"] == [0]
    assert "unattributed-graphs" not in [each["code"] for each in report("transformer-graphs")["findings"]]


@pytest.mark.parametrize(
    ("event", "is_compilation"),
    [
        ("backend_compile_and_load", True),
        ("$compiler.py:341 backend_compile", True),
        ("$_compiler.py:740 compile", False),
        ("XlaCompileOp", False),
    ],
)
def test_compilation_inside_the_trace(report, event, is_compilation):
    profile = with_a_gemm(Profile())
    profile.host_event(event, 0, 1000)
    assert [each["code"] for each in report(profile)["findings"]] == ["compilation-in-trace"] * is_compilation


def test_autotuning_inside_the_trace(report):
    profile = with_a_gemm(Profile())
    profile.gpus()[0].launch("redzone_checker")
    assert one(report(profile)["findings"], code="compilation-in-trace")["message"].startswith("Autotuning")


def test_the_manual_has_an_entry_for_each_code():
    root = TESTDATA.parent
    codes = re.findall(r'X\(\w+, "([\w-]+)"\)', (root / "src/model/finding_codes.h").read_text())
    entries = re.findall(r"^### `(.+)`$", (root / "docs/findings.md").read_text(), re.MULTILINE)
    assert len(codes) > 2
    assert sorted(entries) == sorted(codes)
