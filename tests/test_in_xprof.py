"""The correction as real servers show it."""

import re
import shutil
import subprocess
import sys
import time
import urllib.parse
from pathlib import Path

import pytest

from support import ROOT, TESTDATA, Profile, XProfServer, snapshot
from support.rates import assert_right_rates, products_of_each_type
from support.xprof import convert

MATMUL = TESTDATA / "h100-bf16-matmul" / "h100.xplane.pb"
FP32 = TESTDATA / "h100-fp32-highest" / "h100.xplane.pb"
PAGES = ["overview_page", "kernel_stats", "framework_op_stats"]


def how_to_open(output):
    """The command that was printed, and the query of the address."""
    command = re.search(r"xprof --logdir .*", output)[0]
    address = re.search(r"http://localhost:8791/\S*", output)[0]
    return command, dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(address).query))


def answers(server, **query):
    """Of the only kernel: eligible, used, launches and marked; and its op's use of Tensor Cores."""
    rows = server.rows("kernel_stats", **query)  # one for each host
    keys = ("kernel_name", "is_kernel_using_tensor_core", "is_op_tensor_core_eligible")
    ((name, used, eligible),) = {tuple(row[key] for key in keys) for row in rows}
    ops = server.rows("framework_op_stats", **query)
    (op,) = (op for op in ops if op["host_or_device"] == "Device" and op["type"] != "IDLE")
    return {
        "used": used,
        "eligible": eligible,
        "launches": sum(row["occurrences"] for row in rows),
        "marked": "[Tensor Cores: " in name,
        "op": op["gpu_tensorcore_utilization"],
    }


def corrected(used, hosts):
    return {"used": used, "eligible": used, "launches": 10 * hosts, "marked": True, "op": int(used)}


@pytest.fixture
def logdir(tmp_path):
    return tmp_path / "Jo's logs & $HOME é"


def test_before_after_and_undone_for_one_host_and_two(xf, xprof, make_run, logdir):
    cases = [
        (make_run(profile, hosts=hosts, name=f"{profile.parent.name} #{len(hosts)}+"), used, len(hosts))
        for profile, used in [(MATMUL, True), (FP32, False)]
        for hosts in (["a"], ["a", "b"])
    ]
    command, _ = how_to_open(xf(cases[0][0]).stdout)
    xf("undo", logdir)
    server = xprof(command)
    for run, used, hosts in cases:
        before = answers(server, run=run.name)
        assert (before["used"], before["op"], before["marked"]) == (not used, int(not used), False)
        printed, query = how_to_open(xf(run / "a.xplane.pb").stdout)
        assert printed == command and query["run"] in server.runs()
        assert answers(server, **query) == corrected(used, hosts)
        assert "[Tensor Cores" in str(server.page("overview_page", **query))
        assert xf.state(run) == "corrected"
        xf("undo", run)
        assert answers(server, **query) == before


def test_loose_and_packed_files_open_by_what_was_printed(xf, xprof, logdir):
    logdir.mkdir()
    shutil.copyfile(MATMUL, logdir / "trace.xplane.pb")
    (logdir / "._trace.xplane.pb").write_bytes(b"\0\5\x16\7 attributes")
    command, query = how_to_open(xf("trace.xplane.pb", cwd=logdir).stdout)
    server = xprof(command)
    assert answers(server, **query) == corrected(True, 1)

    shutil.copyfile(FP32, logdir / "other one.xplane.pb")
    command, query = how_to_open(xf("other one.xplane.pb", cwd=logdir).stdout)
    assert answers(xprof(command), **query) == corrected(False, 1)

    archive = shutil.make_archive(logdir / "all", "gztar", MATMUL.parent)
    command, query = how_to_open(xf(archive).stdout)
    assert answers(xprof(command), **query) == corrected(True, 1)


def test_living_with_a_server(xf, xprof, make_run):
    run = make_run(MATMUL, hosts=["a", "b"])
    server = xprof()
    first = answers(server)
    xf(run)

    server.page("kernel_stats", use_saved_result="false")
    assert answers(server) == first and xf.state(run) == "overwritten by XProf"
    xf(run)
    assert answers(server) == corrected(True, 2)

    convert(sorted(run.glob("*.xplane.pb")), "kernel_stats", use_saved_result=False)
    assert (run / "cache_version.txt").read_text() == "2.99"
    assert xf.state(run) == "overwritten by XProf"
    xf(run)

    server.post("generate_cache", session_path=run, tools="overview_page")
    deadline = time.monotonic() + 60
    while (run / "cache_version.txt").read_text() in ("2.99", "") and time.monotonic() < deadline:
        time.sleep(0.01)
    assert xf.state(run) == "overwritten by XProf"
    xf(run)
    assert answers(server) == corrected(True, 2) and xf.state(run) == "corrected"


def test_a_host_that_arrives_later(xf, xprof, make_run):
    mended, undone = (make_run(MATMUL, hosts=["a", "b"], name=name) for name in ("mended", "undone"))
    server = xprof()
    for run in (mended, undone):
        answers(server, run=run.name)
        xf(run)
        shutil.copyfile(MATMUL, run / "c.xplane.pb")
        server.page("kernel_stats", run.name)
        assert xf.state(run) == "stale"
    xf(mended)
    assert answers(server, run="mended") == corrected(True, 3)
    # By now XProf has added our two hosts up in a file of its own, which has our marks.
    xf("undo", undone)
    after = answers(server, run="undone")
    assert (after["used"], after["marked"], after["launches"]) == (False, False, 30)


def assert_shows_corrections(xf, start, make_run, logdir):
    runs = {}
    for page in PAGES:
        for hosts in (["a"], ["a", "b"]):
            runs[make_run(MATMUL, hosts=hosts, name=f"{page}-{len(hosts)}")] = page, len(hosts)
    xf(logdir)
    with start() as server:
        assert len(server.runs()) == len(runs)
        for run, (first_page, hosts) in runs.items():
            server.page(first_page, run.name, host="a" if first_page == "kernel_stats" else "ALL_HOSTS")
            assert answers(server, run=run.name) == corrected(True, hosts)
            assert xf.state(run) == "corrected"
            xf("undo", run)
            # Without its gRPC worker, the older XProf converts only one host by itself.
            assert hosts > 1 or not answers(server, run=run.name)["used"]


def test_whichever_page_is_opened_first(xf, make_run, logdir):
    assert_shows_corrections(xf, lambda: XProfServer(["xprof", "--logdir", logdir]), make_run, logdir)


def python_with(name, *requirements):
    """A virtual environment that is made once and kept in .cache/."""
    folder = ROOT / ".cache" / name
    ready = folder / "requirements.txt"
    if not ready.exists() or ready.read_text().split() != list(requirements):
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run(
            [folder / "bin" / "python", "-m", "pip", "install", "--quiet", *requirements], check=True
        )
        ready.write_text("\n".join(requirements))
    return folder / "bin" / "python"


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "requirements"),
    [("xprof-2.21.6", ["xprof==2.21.6"]), ("tensorboard", ["tensorboard==2.22.0", "xprof==2.24.4"])],
)
def test_other_servers(xf, make_run, logdir, name, requirements):
    launcher = Path(__file__).parent / "support" / "launchers" / "other_server.py"
    command = [python_with(name, *requirements), launcher, name, "--logdir", logdir]
    assert_shows_corrections(xf, lambda: XProfServer(command), make_run, logdir)

    without_ops = Profile()
    gpu = without_ops.add_gpu("h100")
    gpu.launch("nvjet_tst_256x128_64x4_1x2_h_bz_coopA_NNT", ns=2000)
    gpu.launch("ncclDevKernel_AllReduce_Sum_f32_RING_LL", ns=1000)
    xf(make_run(without_ops, name="without-ops"), make_run(products_of_each_type(), name="rates"))
    with XProfServer(command) as server:
        assert_right_rates(lambda page: server.page(page, "rates"))
        assert all(server.page(page, "without-ops") for page in PAGES)
        rows = server.rows("kernel_stats", "without-ops")
        assert [row["is_op_tensor_core_eligible"] for row in rows] == [True, False]


def test_every_reference_run_opens(xf, xprof, shared, make_run, logdir):
    runs = [make_run(folder, name=folder.name) for folder in sorted((shared / "corpus").iterdir())]
    xf(logdir)
    server = xprof()
    opened = 0
    for run in runs:
        (ours,) = xf.json("report", run)["runs"]
        if not ours["kernels"]:
            assert len(snapshot(run)) == 1
            continue
        launches = sum(row["occurrences"] for row in server.rows("kernel_stats", run.name))
        assert launches == sum(kernel["launches"] for kernel in ours["kernels"])
        for page in [*PAGES, "hlo_stats", "roofline_model", "op_profile", "input_pipeline_analyzer"]:
            assert server.page(page, run.name)
        assert xf.state(run) == "corrected"
        opened += 1
    assert opened >= 10
