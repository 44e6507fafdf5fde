"""Hostile profiles: no crash, no hang, no made-up figure, and limits that name their flags."""

import json
import zlib

import pytest

from support import Module, Profile, hostile, one
from support.capped import capped
from support.hostile import MATRIX
from support.packing import zip_of, zstd

# Each count is small enough to build quickly, and large enough that a square or a power would pass the cap.
SHAPES = [
    (hostile.many_kinds_of_gpu, 500),
    (hostile.busy_streams, 10_000),
    (hostile.threads_and_names, 20_000),
    (hostile.nested_host_events, 50_000),
    (hostile.chained_host_events, 50_000),
    (hostile.one_context_for_all, 30_000),
    (hostile.one_name_with_many_stats, 150_000),
    (hostile.many_hosts, 2000),
    (hostile.many_modules, 1000),
    (hostile.many_names_in_one_op, 30_000),
    (hostile.long_chain_in_a_fusion, 50_000),
    (hostile.many_products_behind_a_chain, 5000),
    (hostile.many_products_in_a_fusion, 20_000),
    (hostile.diamonds, 200),
    (hostile.fusion_of_many_operands, 20_000),
    (hostile.doubling_calls, 90),
    (hostile.doubling_loops, 90),
    (hostile.doubling_reductions, 90),
    (hostile.doubling_fusions, 90),
    (hostile.one_reducer_for_all, 5000),
    (hostile.twins_in_a_graph, 5000),
    (hostile.loops_in_a_graph, 2000),
    (hostile.deep_stacks, 1000),
    (hostile.many_dimensions, 255),
    (hostile.nested_names, 100_000),
    (hostile.nested_scopes, 100_000),
    (hostile.nested_config, 100_000),
]


def saved(folder, content):
    path = folder / "host0.xplane.pb"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def answer(xf, path, *flags):
    done = capped(xf, "report", "--format", "json", *flags, path)
    assert done.returncode == 0, done.stderr
    (run,) = json.loads(done.stdout)["runs"]
    return run


def refusal(xf, path, *flags):
    done = capped(xf, *flags, path, "-o", path.parent / "logs")
    assert done.returncode == 2 and path.name in done.stderr
    assert list(path.parent.iterdir()) == [path]
    return done.stderr


@pytest.mark.parametrize(("shape", "count"), SHAPES, ids=[shape.__name__ for shape, _ in SHAPES])
def test_a_costly_shape_is_answered_within_the_cap(xf, tmp_path, shape, count):
    path = saved(tmp_path, shape(count))
    for command in [path, "-o", tmp_path / "logs"], ["report", "--by", "scope", path]:
        done = capped(xf, *command)
        assert done.returncode == 0, done.stderr
    assert list(tmp_path.rglob("ALL_HOSTS.op_stats*"))


@pytest.mark.parametrize("shape", [hostile.empty_planes, hostile.empty_streams, hostile.empty_threads])
def test_planes_and_lines_are_limited(xf, tmp_path, shape):
    assert "--max-count raises it" in refusal(xf, saved(tmp_path, shape(15_000_000)))
    path = saved(tmp_path, shape(450_000))
    assert "--max-count raises it" in refusal(xf, path)
    assert len(answer(xf, path, "--max-count", 25_000_000)["kernels"]) == 1


def gzip_bomb():
    packer = zlib.compressobj(wbits=31)
    first, again = (packer.compress(bytes(1 << 24)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + again * 1000


@pytest.mark.parametrize(
    "bomb",
    [
        pytest.param(gzip_bomb, marks=pytest.mark.full),
        lambda: zstd(bytes(1 << 24)) * 3000,
        lambda: zip_of({"host0.xplane.pb": zstd(bytes(1 << 24)) * 3000}),
    ],
    ids=["gzip", "zstd", "zstd in zip"],
)
def test_a_bomb_is_refused_long_before_the_limit_on_size(xf, tmp_path, bomb):
    assert "--max-input-size raises it" in refusal(xf, saved(tmp_path, bomb()))


def test_the_limit_on_memory_names_its_flag(xf, tmp_path):
    done = capped(xf, "report", "--max-memory", "1M", saved(tmp_path, hostile.many_modules(500)))
    assert done.returncode == 2 and "--max-memory raises it" in done.stderr


def test_a_stack_is_cut_short(xf, tmp_path):
    module = Module()
    op = module.triton_gemm(*module.parameters(MATRIX, MATRIX), source="x" * 100_000 + ":1")
    profile, proto = hostile.launching(op).drop_hlo(), module.proto()
    frames = proto.hlo_module.stack_frame_index.stack_frames
    for parent in range(1, 1000):
        frames.add(file_location_id=1, parent_frame_id=parent)
    proto.hlo_module.computations[-1].instructions[-1].metadata.stack_frame_id = len(frames)
    profile.add_hlo(proto)
    xf(saved(tmp_path, profile), "-o", tmp_path / "logs")
    assert 100_000 < max(path.stat().st_size for path in tmp_path.rglob("*.op_stats*")) < 1_000_000


def make_cycle(module):
    first, *_, last = module.computations[-1].instructions
    first.operand_ids.append(last.id)


def call_itself(module):
    module.computations[0].instructions[-1].called_computation_ids.append(module.computations[0].id)


def lose_operand(module):
    module.computations[-1].instructions[-1].operand_ids[0] = 12345


def lose_computation(module):
    del module.computations[0]


def lose_root(module):
    module.computations[0].root_id = -1


def repeat_id(module):
    first, second, _ = module.computations[-1].instructions
    second.id = first.id


@pytest.mark.parametrize(
    "harm", [make_cycle, call_itself, lose_operand, lose_computation, lose_root, repeat_id]
)
def test_a_damaged_module_costs_only_its_own_ops(xf, tmp_path, harm):
    modules = Module("jit_sound", 1), Module("jit_harmed", 2)
    profile = hostile.launching(*(each.triton_gemm(*each.parameters(MATRIX, MATRIX)) for each in modules))
    sound, harmed = (module.proto() for module in modules)
    harm(harmed.hlo_module)
    profile.drop_hlo().add_hlo(sound)
    profile.add_hlo(harmed)
    run = answer(xf, saved(tmp_path, profile))
    (warning,) = run["warnings"]
    assert "jit_harmed" in warning and "damaged" in warning
    assert one(run["ops"], module="jit_sound")["matrix_flops"] == 2 * 64**3
    lost = one(run["ops"], module="jit_harmed")
    assert (lost["matrix_flops"], lost["bytes"], lost["time_ns"]) == (None, None, 100_000)


def test_deep_calls_are_read_only_when_asked(xf, tmp_path):
    path = saved(tmp_path, hostile.doubling_calls(1900))
    assert "--max-depth" in " ".join(answer(xf, path)["warnings"])
    assert not answer(xf, path, "--max-depth", 2000)["warnings"]
    xf(path, "-o", tmp_path / "logs", "--max-depth", 2000)


@pytest.mark.parametrize("size", [2**31, 2**62, -1])
def test_sizes_that_overflow_give_no_figure(xf, tmp_path, size):
    module = Module()
    value = module.parameter(MATRIX)
    value.proto.shape.dimensions[:] = [size, size]
    call = module.cublas(value, module.parameter(MATRIX))
    call.proto.operand_ids[1] = value.proto.id
    (op,) = answer(xf, saved(tmp_path, hostile.launching(call, name="mystery")))["ops"]
    assert (op["matrix_flops"], op["bytes"], op["utilization"]) == (None, None, None)


@pytest.mark.parametrize("duration_ps", [-1, -(2**63), 2**62, 2**63 - 1])
def test_an_absurd_duration_is_left_out(xf, tmp_path, duration_ps):
    profile = Profile()
    profile.add_gpu().launch("kernel", ns=1000, times=3).duration_ps = duration_ps
    run = answer(xf, saved(tmp_path, profile))
    assert (run["summary"]["kernel_time_ns"], run["complete"]) == (2000, False)
    assert "1 GPU events have a negative or absurd duration" in run["warnings"][0]


def test_times_whose_sum_overflows_are_refused(xf, tmp_path):
    assert (
        answer(xf, saved(tmp_path, hostile.longest_events(30)))["summary"]["kernel_time_ns"]
        == 30 * 27 * 10**13
    )
    assert "more than 100 days" in refusal(xf, saved(tmp_path, hostile.longest_events(70)))
