"""Each op's text, category, bytes and FLOPs in the OpStats. Durations here are made up."""

import pytest

from support import Module, Profile
from support.op_stats import by_name, read_op_stats, xprof_op_stats

BIG = "f32[64,1024]"
BIG_BYTES = 64 * 1024 * 4
ROW = "f32[1,1024]"
ROW_BYTES = 1024 * 4
WINDOW = {"size": 2, "stride": 2, "window_dilation": 1, "base_dilation": 1}


def adder(computation):
    def add(inner, *_):
        return inner.add("add", "f32[]", *inner.parameters("f32[]", "f32[]"))

    return [computation.nested("add", add, [])]


def row_of(inner, x, row=0):
    limits = [{"start": row, "limit": row + 1, "stride": 1}, {"start": 0, "limit": 1024, "stride": 1}]
    return inner.add("slice", ROW, x, slice_dimensions=limits)


def shared_slice(inner, x):
    row = row_of(inner, x)
    return inner.add("add", ROW, inner.add("negate", ROW, row), inner.add("abs", ROW, row))


def two_slices(inner, x):
    return inner.add("add", ROW, row_of(inner, x, 0), row_of(inner, x, 1))


def sliced_and_whole(inner, x):
    return inner.add("tuple", f"({ROW}, {BIG})", row_of(inner, x), inner.add("negate", BIG, x))


def dynamic_slice(inner, x, at):
    return inner.add("dynamic-slice", ROW, x, at, at, dynamic_slice_sizes=[1, 1024])


def update(inner, x, row, at):
    return inner.add("dynamic-update-slice", BIG, x, row, at, at)


def update_then_negate(inner, x, row, at):
    return inner.add("negate", BIG, update(inner, x, row, at))


def nested_slice(inner, x):
    return inner.add("negate", ROW, inner.fusion(row_of, x))


def broadcast(inner, value):
    return inner.add("broadcast", BIG, value)


def row_sums(inner, x, zero):
    return inner.add("reduce", "f32[64]", x, zero, dimensions=[1], calls=adder(inner))


def pooled(inner, x, zero):
    window = {"dimensions": [WINDOW, WINDOW]}
    return inner.add("reduce-window", "f32[32,512]", x, zero, window=window, calls=adder(inner))


def padded(inner, x, zero):
    padding = {"dimensions": [{"edge_padding_low": 1, "edge_padding_high": 62}, {}]}
    return inner.add("pad", BIG, x, zero, padding_config=padding)


def one_op(opcode):
    return lambda inner, x: inner.add(opcode, BIG, x)


# name: (body, operands, bytes, FLOPs)
FUSIONS = {
    "tanh": (one_op("tanh"), [BIG], 2 * BIG_BYTES, 64 * 1024),
    "shared_slice": (shared_slice, [BIG], 2 * ROW_BYTES, 3 * 1024),
    "two_slices": (two_slices, [BIG], 3 * ROW_BYTES, 1024),
    "sliced_and_whole": (sliced_and_whole, [BIG], 2 * BIG_BYTES + ROW_BYTES, 64 * 1024),
    "dynamic_slice": (dynamic_slice, [BIG, "s32[]"], 2 * ROW_BYTES + 4, 0),
    "update": (update, [BIG, ROW, "s32[]"], 2 * ROW_BYTES + 4, 0),
    "update_then_negate": (update_then_negate, [BIG, ROW, "s32[]"], 2 * BIG_BYTES + 4, 64 * 1024),
    "nested_slice": (nested_slice, [BIG], 2 * ROW_BYTES, 1024),
    "broadcast": (broadcast, ["f32[]"], BIG_BYTES + 4, 0),
    "row_sums": (row_sums, [BIG, "f32[]"], BIG_BYTES + 4 + 64 * 4, 64 * 1023),
    "pooled": (pooled, [BIG, "f32[]"], BIG_BYTES * 5 // 4 + 4, 3 * 32 * 512),
    "padded": (padded, [ROW, "f32[]"], ROW_BYTES + 4 + BIG_BYTES, 0),
}
ALONE = {name: FUSIONS[name] for name in ("tanh", "dynamic_slice", "update", "pooled", "padded")} | {
    "slice": (row_of, [BIG], 2 * ROW_BYTES, 0),
    "copy": (one_op("copy"), [BIG], 2 * BIG_BYTES, 0),
}


def run_ops(xf, folder, ops):
    profile = Profile()
    gpu = profile.add_gpu("h100")
    for op in ops:
        gpu.launch(None, op)
    profile.write(folder)
    xf(folder)
    return by_name(read_op_stats(folder))


@pytest.fixture(scope="module")
def tables(xf, tmp_path_factory):
    """Our metrics and XProf's for every case above, fused and alone."""
    ops = []
    for prefix, cases in (("fused", FUSIONS), ("alone", ALONE)):
        for name, (body, shapes, *_) in cases.items():
            module = Module(f"jit_{prefix}_{name}", program_id=len(ops) + 1)
            operands = module.parameters(*shapes)
            ops.append(module.fusion(body, *operands) if prefix == "fused" else body(module, *operands))
            ops[-1].proto.name = f"{prefix}_{name}"
    folder = tmp_path_factory.mktemp("costs")
    return run_ops(xf, folder, ops), by_name(xprof_op_stats(folder))


@pytest.mark.parametrize(
    "name", [*(f"fused_{each}" for each in FUSIONS), *(f"alone_{each}" for each in ALONE)]
)
def test_an_op_costs_what_it_touches_and_reads_as_in_xprof(tables, name):
    ours, theirs = (table[name] for table in tables)
    *_, size, flops = (FUSIONS | ALONE)[name.split("_", 1)[1]]
    assert ours.bytes_accessed == pytest.approx(size, abs=4)
    assert ours.bytes_accessed == pytest.approx(theirs.bytes_accessed, rel=0.001)
    assert (ours.model_flops, ours.flops) == (flops, flops)
    assert (ours.long_name, ours.category) == (theirs.long_name, theirs.category)


def test_a_library_calls_workspace_is_no_traffic_and_an_opaque_call_has_no_figure(xf, tmp_path):
    module = Module()
    a, b = module.parameters("bf16[256,512]", "bf16[512,128]")

    def with_elements(inner, lhs, rhs):
        call = inner.cublas(lhs, rhs)
        return inner.add("tuple", call.proto.shape, inner.element(call, 0), inner.element(call, 1))

    ops = [
        module.cublas(a, b, target="__cublas$gemm"),
        module.fusion(lambda inner, *both: inner.cublas(*both), a, b, kind="kCustom"),
        module.fusion(with_elements, a, b, kind="kCustom"),
        module.custom_call("paged_lookup", "bf16[8]", a),
    ]
    metrics = run_ops(xf, tmp_path, ops)
    size = 2 * (256 * 512 + 512 * 128 + 256 * 128)
    traffic = [sum(part.bytes_accessed for part in metrics[op.name].memory_accessed_breakdown) for op in ops]
    assert traffic == [size, size, size, 0]
    with_workspace = size + 2**25  # XLA's total for a fusion
    assert [metrics[op.name].bytes_accessed for op in ops] == [size, with_workspace, with_workspace, 0]


def test_collectives_count_the_traffic_of_a_ring(xf, tmp_path):
    module = Module()
    piece, whole = module.parameters("f32[256]", "f32[1024]")
    wrapped = module.nested("wrapped", lambda inner, x: inner.add("reduce-scatter", "f32[256]", x), [whole])
    ops = [
        module.add("all-gather", "f32[1024]", piece),
        module.add("all-gather-start", "(f32[256], f32[1024])", piece),
        module.add("async-start", "(f32[1024], f32[256])", whole, calls=[wrapped]),
        module.add("all-reduce-start", "f32[1024]", whole),
        module.add("collective-permute-start", "(f32[256], f32[256], u32[])", piece),
    ]
    metrics = run_ops(xf, tmp_path, ops)
    assert [metrics[op.name].bytes_accessed for op in ops] == [11 * 1024] * 3 + [4096, 2048]
    assert [metrics[op.name].category for op in ops] == [op.proto.opcode for op in ops]


def test_scatter_sort_and_gather_count_the_elements_that_they_move(xf, tmp_path):
    module = Module()
    table, indices, rows, keys = module.parameters(BIG, "s32[2]", "f32[2,1024]", "f32[1024]")
    ops = [
        module.add("scatter", BIG, table, indices, rows, calls=adder(module)),
        module.add("gather", "f32[2,1024]", table, indices),
        module.add("sort", "f32[1024]", keys),
    ]
    metrics = run_ops(xf, tmp_path, ops)
    assert [(metrics[op.name].bytes_accessed, metrics[op.name].flops) for op in ops] == [
        (6 * ROW_BYTES + 8, 2048),
        (4 * ROW_BYTES + 8, 0),
        (2 * ROW_BYTES, 10 * 1024),
    ]


def test_products_outside_fusions_read_as_in_xprof(xf, tmp_path):
    module = Module()
    image, kernel, a, b = module.parameters("f32[1,8,8,4]", "f32[3,3,2,4]", "f32[2,4,8]", "f32[2,8,4]")
    ops = [
        module.convolution(image, kernel, stride=2, padding=1),
        module.dot(a, b, batch=([0], [0]), precision="highest"),
    ]
    ops[0].proto.window.dimensions[0].window_dilation = 2
    ours, theirs = run_ops(xf, tmp_path, ops), by_name(xprof_op_stats(tmp_path))
    for op in ops:
        assert (ours[op.name].long_name, ours[op.name].category) == (
            theirs[op.name].long_name,
            theirs[op.name].category,
        )


def test_a_fusion_reads_only_the_members_of_a_tuple_that_it_takes(report):
    def body(inner, pair):
        return inner.add("negate", ROW, inner.add("get-tuple-element", ROW, pair, tuple_index=1))

    module, profile = Module(), Profile()
    pair = module.add("tuple", f"({BIG}, {ROW})", *module.parameters(BIG, ROW))
    profile.add_gpu("h100").launch(None, module.fusion(body, pair))
    assert [op["bytes"] for op in report(profile)["ops"]] == [2 * ROW_BYTES]
