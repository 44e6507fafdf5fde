"""The Python package, and its command. Buckets are in-process here; tests/cluster has real ones."""

import contextlib
import gzip
import html
import importlib
import json
import pickle
import re
import subprocess
import sys
import tarfile
from types import SimpleNamespace

import pytest

from support import TESTDATA, snapshot
from support.package import PythonCommand, make_fleet, profile_of, stage_package
from support.packing import tar_of

MATMUL = TESTDATA / "h100-bf16-matmul"


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return stage_package(tmp_path_factory.mktemp("package"))


@pytest.fixture(scope="module")
def xplane_fix(package):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(package)
        yield importlib.import_module("xplane_fix")


@pytest.fixture
def command(package):
    return PythonCommand(package)


@pytest.fixture
def bucket():
    """An empty file system at memory://."""
    memory = pytest.importorskip("fsspec").filesystem("memory")
    yield memory
    memory.store.clear()
    memory.pseudo_dirs[:] = [""]


def contents(bucket, folder):
    return {path.removeprefix(f"{folder}/"): bucket.cat_file(path) for path in bucket.find(folder)}


def test_fix_status_and_undo_do_what_the_command_does(xplane_fix, xf, tmp_path, monkeypatch):
    for side in ("c", "python"):
        make_fleet(tmp_path / side / "logs", 12)
    monkeypatch.chdir(tmp_path / "python")
    untouched = snapshot(tmp_path / "python")
    outcomes = xplane_fix.fix("logs")
    lines = xf("--format", "json", "logs", cwd=tmp_path / "c").stdout.splitlines()
    assert outcomes.rows == [json.loads(line) for line in lines]
    assert snapshot(tmp_path / "python") == snapshot(tmp_path / "c")
    assert "ALL_HOSTS.op_stats_v2.pb" in outcomes[0].written and outcomes[0].command.startswith(
        "xprof --logdir"
    )
    assert {outcome.outcome for outcome in xplane_fix.status("logs")} == {"corrected"}
    assert {outcome.outcome for outcome in xplane_fix.undo("logs")} == {"undone"}
    assert snapshot(tmp_path / "python") == untouched


def test_a_bad_run_raises_after_the_rest_are_done(xplane_fix, logdir):
    (damaged,) = make_fleet(logdir, 4, damaged_every=4)
    with pytest.raises(xplane_fix.BatchError, match=f"1 of 4 runs failed.*{damaged}") as caught:
        xplane_fix.fix(logdir)
    error = pickle.loads(pickle.dumps(caught.value))
    assert [outcome.outcome for outcome in error.outcomes] == ["fixed", "fixed", "failed", "fixed"]
    assert xplane_fix.fix(logdir, check=False)[2].error.kind == "input"


def test_bytes_give_what_files_give(xplane_fix, make_run, tmp_path):
    run = make_run(MATMUL, hosts=["a", "b"])
    xplane_fix.fix(run)
    hosts = {host: (run / f"{host}.xplane.pb").read_bytes() for host in "ba"}
    assert xplane_fix.op_stats(hosts) == (run / "ALL_HOSTS.op_stats_v2.pb").read_bytes()
    assert xplane_fix.op_stats(hosts, host="b") == (run / "b.op_stats_v2.pb").read_bytes()
    assert b"[Tensor Cores" not in xplane_fix.op_stats(run, marks=False)
    kernels = xplane_fix.analyze(run / "a.xplane.pb").runs[0]["kernels"]
    for data in (hosts["a"], bytearray(gzip.compress(hosts["a"])), memoryview(hosts["a"])):
        assert xplane_fix.analyze(data).runs[0]["kernels"] == kernels
    xplane_fix.fix(hosts, output=tmp_path / "out")
    (written,) = (tmp_path / "out").rglob("ALL_HOSTS.op_stats_v2.pb")
    assert written.read_bytes() == xplane_fix.op_stats(hosts)


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda x: x.analyze(b""), "input", "empty"),
        (lambda x: x.analyze("missing"), "input", "missing"),
        (lambda x: x.analyze(), "usage", "give a path"),
        (lambda x: x.analyze("a\0b"), "usage", "zero byte"),
        (lambda x: x.analyze(MATMUL, max_count=-1), "usage", "max_count"),
        (lambda x: x.analyze(MATMUL, max_memory=20_000), "limit", "memory"),
        (lambda x: x.analyze(b"a", b"b", merge=True), "usage", "one dict"),
        (lambda x: x.analyze(MATMUL).render("svg"), "usage", "format"),
        (lambda x: x.analyze(MATMUL).check(), "usage", "rule"),
        (lambda x: x.op_stats(TESTDATA), "usage", "several runs"),
        (lambda x: x.op_stats(MATMUL, host="nobody"), "usage", "nobody"),
        (lambda x: x.analyze(MATMUL, max_memory="2G"), "usage", "max_memory"),
        (lambda x: x.fix("memory://logs", merge=True), "usage", "not merged"),
        (lambda x: x.fix(MATMUL, output="out", ray="auto"), "usage", "in place"),
        (lambda x: x.status(MATMUL, ray="local"), "usage", "that is running"),
    ],
)
def test_errors(xplane_fix, monkeypatch, call, kind, words):
    monkeypatch.setitem(sys.modules, "ray", None)  # so that no fault here can start it
    with pytest.raises(xplane_fix.Error, match=words) as caught:
        call(xplane_fix)
    assert caught.value.kind == kind


def test_a_misspelt_option_is_not_passed_over(xplane_fix):
    with pytest.raises(TypeError, match="xla_dumb"):
        xplane_fix.analyze(MATMUL, xla_dumb="dump")


def test_a_list_of_sources_is_told_how_to_be_given(xplane_fix):
    with pytest.raises(TypeError, match=r"\*sources"):
        xplane_fix.analyze([MATMUL, MATMUL])


def test_evidence_that_a_saved_report_cannot_take_is_logged(xplane_fix, caplog):
    xplane_fix.analyze(xplane_fix.analyze(MATMUL).render("json").encode(), ncu="counters.csv")
    assert "new evidence needs the profile" in caplog.text


def test_a_report_gives_what_the_commands_give(xplane_fix, xf, tmp_path):
    paths = TESTDATA / "fp8-model", TESTDATA / "fp8-model-bf16"
    before, after = map(xplane_fix.analyze, paths)
    assert (
        before.render("csv", by="scope").encode()
        == xf("report", "--format=csv", "--by=scope", paths[0], text=False).stdout
    )
    assert str(before) == xf("report", paths[0]).stdout
    assert before.explain("dot") == xf("explain", "dot", paths[0]).stdout
    assert (
        before.roofline(bandwidth=2e12, peaks={"fp8": 1e15})
        == xf("roofline", "--bandwidth=2T", "--peak=fp8=1P", paths[0]).stdout
    )
    assert before.diff(after).data == xf.json("diff", *paths)
    assert before.check(require="fp8", min_tensor_core_share=90)
    assert not after.check(baseline=before)
    assert str(after.check(forbid=["bf16"])) == xf("check", "--forbid", "bf16", paths[1], status=1).stdout
    before.save(tmp_path / "saved.json")
    assert (
        xplane_fix.analyze(tmp_path / "saved.json").runs
        == pickle.loads(pickle.dumps(before)).runs
        == before.runs
    )
    assert xplane_fix.classify("volta_h884gemm_64x64_ldg8_nn")["uses_tensor_core"] == "yes"
    assert xplane_fix.annotate(MATMUL, tmp_path / "a.xplane.pb") == [str(tmp_path / "a.xplane.pb")]


def test_rows_go_straight_into_pandas(xplane_fix, logdir):
    pandas = pytest.importorskip("pandas")
    make_fleet(logdir, 4)
    report = xplane_fix.analyze(logdir)
    times = pandas.DataFrame(report.kernels).groupby("run")["time_ns"].sum()
    assert list(times) == list(report.to_pandas("summaries")["kernel_time_ns"])
    assert list(times) == list(xplane_fix.fix(logdir, dry_run=True).to_pandas()["kernel_time_ns"])
    assert report.to_pandas("ops")["matrix_flops"].max() == 2 * 32768**3


def test_a_notebook_gets_the_page_in_a_frame(xplane_fix):
    report = xplane_fix.analyze(MATMUL)
    (page,) = re.fullmatch(
        r'<iframe sandbox="allow-scripts" [^>]*srcdoc="([^"<>]*)"></iframe>', report._repr_html_()
    ).groups()
    assert html.unescape(page) == report.render("html")


def test_python_runs_while_the_library_does(xplane_fix, package):
    # The library waits in C for a profile that another Python thread sends. With the GIL held, it would hang.
    script = f"""if True:
        import os, threading, xplane_fix
        reader, writer = os.pipe()
        def send():
            with open(writer, "wb") as pipe:
                pipe.write(open({str(profile_of("transformer"))!r}, "rb").read())
        threading.Thread(target=send).start()
        print(len(xplane_fix.analyze(f"/dev/fd/{{reader}}").kernels))
    """
    printed = subprocess.check_output(
        [sys.executable, "-c", script], env={"PYTHONPATH": str(package)}, timeout=60
    )
    assert int(printed) == len(xplane_fix.analyze(TESTDATA / "transformer").kernels)


def test_the_command_is_the_c_programs(command, xf, tmp_path):
    for side in ("c", "python"):
        make_fleet(tmp_path / side / "logs", 6, damaged_every=5)
    for arguments in (
        ["--help"],
        ["--nonsense"],
        ["--format=csv", "-n", "logs"],
        ["check", "--forbid", "bf16", MATMUL],
    ):
        ours = command(*arguments, cwd=tmp_path / "python", status=None)
        theirs = xf(*arguments, cwd=tmp_path / "c", status=ours.returncode)
        assert (ours.stdout, ours.stderr) == (theirs.stdout, theirs.stderr)


@pytest.mark.parametrize("format", ["text", "csv", "json"])
def test_the_command_on_a_url_gives_the_local_table_and_files(command, xf, tmp_path, format):
    pytest.importorskip("fsspec")
    local, remote = tmp_path / "local", tmp_path / "other"
    for logdir in (local, remote):
        make_fleet(logdir, 12, damaged_every=5)
    url = f"file://{remote}"
    for _ in ("fixed", "up to date"):
        ours, theirs = command("--format", format, url, status=2), xf("--format", format, local, status=2)
        for stream in ("stdout", "stderr"):
            expected = getattr(theirs, stream).partition("\nOpen them")[0].replace(str(local), url)
            assert getattr(ours, stream) == expected
        assert snapshot(remote) == snapshot(local)


def test_every_command_takes_a_url(command, xf, make_run):
    pytest.importorskip("fsspec")
    run = make_run(MATMUL)
    url = f"file://{run}"
    for arguments in (
        ["report", "--format=json"],
        ["explain", "nvjet"],
        ["check", "--require=bf16"],
        ["status"],
    ):
        assert command(*arguments, url).stdout == xf(*arguments, run).stdout.replace(str(run), url)
    assert f"in {url}\n" in command("--files-from", "-", input=url).stdout
    assert command("undo", url).stdout.startswith(f"{url}: undone")
    assert f"{url}/missing" in command("report", f"{url}/missing", status=2).stderr
    assert "nonsense" in command("nonsense://x", status=2).stderr


def test_a_bucket_is_fixed_in_place_and_undone(xplane_fix, bucket, logdir):
    make_fleet(logdir, 5)
    (logdir / "plugins/profile/run00000/host.trace.json.gz").write_bytes(b"not ours")
    untouched = snapshot(logdir)
    bucket.pipe({f"/logs/{name}": data for name, data in untouched.items()})
    one_file = "memory://logs/plugins/profile/run00001/host.xplane.pb"
    assert [o.path for o in xplane_fix.fix(one_file, dry_run=True)] == [
        "memory://logs/plugins/profile/run00001"
    ]
    assert contents(bucket, "/logs") == untouched
    xplane_fix.fix("memory://logs/", one_file)
    xplane_fix.fix(logdir)
    assert contents(bucket, "/logs") == snapshot(logdir)
    assert [o.outcome for o in xplane_fix.fix("memory://logs")] == ["up to date"] * 5
    assert xplane_fix.analyze(one_file).runs[0]["path"] == one_file
    xplane_fix.undo("memory://logs")
    assert contents(bucket, "/logs") == untouched


def test_a_bucket_is_fixed_into_a_log_folder_and_only_read(xplane_fix, bucket, logdir, tmp_path):
    make_fleet(logdir, 5, damaged_every=5)
    untouched = snapshot(logdir)
    bucket.pipe({f"/logs/{name}": data for name, data in untouched.items()})
    remote = xplane_fix.fix("memory://logs", output=tmp_path / "remote", check=False)
    local = xplane_fix.fix(logdir, output=tmp_path / "local", check=False)
    assert json.dumps(remote.rows) == json.dumps(local.rows).replace(str(logdir), "memory://logs")
    files, expected = (
        {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.pb")}
        for folder in (tmp_path / "remote", tmp_path / "local")
    )
    assert len(files) == 4 * 5 and files == expected
    assert contents(bucket, "/logs") == untouched
    again = xplane_fix.fix("memory://logs", output=tmp_path / "remote", check=False)
    assert [o.outcome for o in again] == ["up to date"] * 2 + ["failed"] + ["up to date"] * 2


def test_files_and_namesakes_from_a_bucket_get_folders_of_their_own(xplane_fix, bucket, tmp_path):
    data = profile_of("h100-bf16-matmul").read_bytes()
    bucket.pipe({"/a/run/h.xplane.pb": data, "/b/run/h.xplane.pb": data, "/c/lone.xplane.pb": data})
    bucket.pipe({"/c/runs.tar": tar_of({"x/h.xplane.pb": data, "y/h.xplane.pb": data})})
    urls = [f"memory://{path}" for path in ("a", "b", "c/lone.xplane.pb", "c/runs.tar")]
    found = {o.path: o.folder.rpartition("/")[2] for o in xplane_fix.fix(*urls, output=tmp_path)}
    assert found == {
        "memory://a/run": "run",
        "memory://b/run": "b_run",
        "memory://c/lone.xplane.pb": "lone",
        "memory://c/runs.tar/x": "x",
        "memory://c/runs.tar/y": "y",
    }


def test_a_download_that_loses_a_host_gives_no_smaller_run(xplane_fix, bucket, tmp_path, monkeypatch):
    bucket.pipe({f"/run/{host}.xplane.pb": profile_of("h100-bf16-matmul").read_bytes() for host in "ab"})
    size = bucket.size
    monkeypatch.setattr(type(bucket), "size", lambda _, path: size(path.replace("b.xplane", "gone.xplane")))
    with pytest.raises(xplane_fix.BatchError, match="gone"):
        xplane_fix.fix("memory://run", output=tmp_path / "logs")
    assert not (tmp_path / "logs").exists()


@pytest.mark.parametrize("name", ["a.xplane.pb", "runs.tar"])
def test_a_named_file_in_a_bucket_is_not_merged_with_its_neighbours(xplane_fix, bucket, tmp_path, name):
    for host, source in (("a", "h100-bf16-matmul"), ("b", "fp8-model")):
        (tmp_path / f"{host}.xplane.pb").write_bytes(profile_of(source).read_bytes())
    with tarfile.open(tmp_path / "runs.tar", "w") as archive:
        archive.add(tmp_path / "a.xplane.pb", "run/a.xplane.pb")
    untouched = snapshot(tmp_path)
    bucket.pipe({f"/loose/{file}": data for file, data in untouched.items()})
    xplane_fix.fix(f"memory://loose/{name}")
    xplane_fix.fix(tmp_path / name)
    assert contents(bucket, "/loose").keys() == snapshot(tmp_path).keys()
    assert xplane_fix.status(f"memory://loose/{name}")[0].outcome == "corrected"
    xplane_fix.undo(f"memory://loose/{name}")
    assert contents(bucket, "/loose") == untouched


@pytest.mark.parametrize("folder", ["plugins/profile/run", "run"])
def test_a_compressed_run_in_a_bucket_gets_a_folder_that_xprof_can_read(xplane_fix, bucket, tmp_path, folder):
    (tmp_path / folder).mkdir(parents=True)
    for host in "ab":
        (tmp_path / folder / f"{host}.xplane.pb.gz").write_bytes(
            gzip.compress(profile_of(MATMUL.name).read_bytes())
        )
    untouched = snapshot(tmp_path)
    bucket.pipe({f"/logs/{name}": data for name, data in untouched.items()})
    xplane_fix.fix(tmp_path)
    assert [xplane_fix.fix("memory://logs")[0].outcome for _ in range(2)] == ["fixed", "up to date"]
    assert contents(bucket, "/logs") == snapshot(tmp_path)
    xplane_fix.undo("memory://logs")
    assert contents(bucket, "/logs") == untouched


def test_an_upload_that_breaks_off_anywhere_is_mended_by_the_next(xplane_fix, bucket, make_run, monkeypatch):
    run = make_run(MATMUL, hosts=["a", "b"])
    untouched = snapshot(run)
    count = len(xplane_fix.fix(run)[0].written)
    put_file = type(bucket).put_file
    for allowed in range(count):
        bucket.store.clear()
        bucket.pipe({f"/plugins/profile/run/{name}": data for name, data in untouched.items()})
        uploads = iter(range(allowed))

        def flaky(*arguments, uploads=uploads):
            if next(uploads, None) is None:
                raise ConnectionError("the line dropped")
            return put_file(*arguments)

        with monkeypatch.context() as patch:
            patch.setattr(type(bucket), "put_file", flaky)
            with pytest.raises(xplane_fix.Error, match=r"cannot write .*the line dropped"):
                xplane_fix.fix("memory://plugins")
        assert xplane_fix.status("memory://plugins")[0].outcome != "corrected"
        xplane_fix.fix("memory://plugins")
        assert contents(bucket, "/plugins/profile/run") == snapshot(run)


@pytest.mark.full
def test_profiling_a_block_with_jax(xplane_fix, tmp_path, monkeypatch):
    monkeypatch.setenv("JAX_PLATFORMS", "cpu")
    jax = pytest.importorskip("jax")
    make_fleet(tmp_path, 1)
    with xplane_fix.profile(tmp_path) as capture:
        jax.block_until_ready(jax.numpy.ones((64, 64)) @ jax.numpy.ones((64, 64)))
    assert capture.outcome.outcome == "no kernels"
    assert capture.report.runs[0]["environment"]["jax"] == jax.__version__
    assert list(snapshot(tmp_path / "plugins/profile/run00000")) == ["host.xplane.pb"]


def test_profile_fixes_the_run_that_the_block_made_and_no_other(xplane_fix, make_run, logdir, monkeypatch):
    @contextlib.contextmanager
    def trace(folder):
        """Stands in for JAX on a GPU."""
        assert folder == str(logdir)
        yield
        make_run(MATMUL, name="new")

    monkeypatch.setitem(sys.modules, "jax", SimpleNamespace(profiler=SimpleNamespace(trace=trace)))
    make_run(MATMUL, name="old")
    with xplane_fix.profile(logdir) as capture, pytest.raises(xplane_fix.Error, match="after the block"):
        print(capture.report)
    assert "nvjet" in str(capture) and "nvjet" in capture._repr_html_()
    assert [outcome.outcome for outcome in xplane_fix.status(logdir)] == ["corrected", "not corrected"]
