"""Random nests of host events, with made-up kernels, give the same steps and host ops as in XProf."""

import random

import pytest

from support import Inline, Profile
from support.host_side import host_side
from support.op_stats import read_op_stats, xprof_op_stats

KERNELS = ["k", "k_half", "k_fp16", "ncclAll", "MemcpyH2D", "MemcpyHToD", "MemcpyDToH", "MemcpyDToD"]
OPS = [
    "a/b{}:MatMul",
    "Iterator::Map{}",
    "f/dot_{}:",
    "x{}:add[a=1]",
    "y/Foo_{}:",
    "$a.py:{} f",
    "z{}:a[",
    "a {}:B",
]
CALLS = ["eager", "concrete", "traced-xla", "traced-nonXla", "notTraced-xla", "notTraced-nonXla"]


def random_event(rng, thread, has_loops):
    """A name and stats. Ties lead only to later threads, as cycles would be ambiguous."""
    context = rng.choice([0, 2]), rng.randrange(25)
    run = {"id": rng.randrange(6), "iter_num": rng.randrange(4) if has_loops else 0}
    return rng.choice(
        [
            ("plain", {}),
            ("train", {"_r": rng.choice([1, 1, 2])}),
            (rng.choice(["TraceContext", "ProcessBatch", "FunctionRun"]), {"id": run["id"]}),
            ("context", dict(zip(("_pt", "_p") if thread == 1 else ("_ct", "_c"), context, strict=True))),
            ("async", {"_a": 1}),
            ("ExecutorState::Process" if thread < 3 else "IteratorGetNextOp::DoCompute", run),
            ("InstantiatedCapturedFunction::Run", {"id": rng.randrange(2)}),
            (rng.choice(OPS).format(rng.randrange(9)), {}),
            ("MemoryAllocation", {"tf_op": rng.choice(["a/b1", "w:Conv", Inline("inline"), ""])}),
            (
                f"f{rng.randrange(3)}",
                {"tf_function_call": rng.choice(CALLS), "tracing_count": rng.randrange(9)},
            ),
        ]
    )


def add_events(profile, rng, thread, span, has_loops, depth=0):
    now, limit = span
    while (start := now + rng.randint(2, 40)) + 5 < limit:
        now = min(start + rng.randint(5, max(6, (limit - span[0]) // rng.choice([2, 4, 8]))), limit - 1)
        # Threads are set a little apart, since XProf orders events of equal times by chance.
        shifted = start + thread / 10
        if rng.random() < 0.3:
            profile.host_event("cuLaunchKernel", shifted, 1, thread)
            continue
        name, stats = random_event(rng, thread, has_loops)
        profile.host_event(name, shifted, now - start, thread, **stats)
        if depth < 4 and name != "async":
            add_events(profile, rng, thread, (start, now), has_loops, depth + 1)


def random_profile(rng, host, has_loops):
    profile = Profile(host)
    gpus = [profile.add_gpu("t4") for _ in range(rng.randint(1, 2))]
    for thread in (1, 2, 3):
        add_events(profile, rng, thread, (rng.randrange(20_000), 100_000), has_loops)
    calls = [
        e for line in profile.plane("/host:CPU").lines for e in line.events if e.name == "cuLaunchKernel"
    ]
    free_ns = {}
    for call in sorted(calls, key=lambda event: event.start_ps):
        gpu, stream = rng.choice(gpus), rng.choice([13, 14])
        start = max(call.start_ps // 1000 + 5, free_ns.get((gpu, stream), 0)) + stream / 100
        kernel = gpu.launch(rng.choice(KERNELS), ns=rng.randint(1, 300) - 0.5, start_ns=start, stream=stream)
        free_ns[gpu, stream] = kernel.end_ps // 1000 + 1
        call.stats["correlation_id"] = kernel.stats["correlation_id"]
    return profile


@pytest.mark.parametrize("seed", range(12))
def test_random_profiles_agree_with_xprof(xf, make_run, seed):
    rng = random.Random(seed)
    run = make_run(*(random_profile(rng, f"host{n}", has_loops=seed % 2) for n in range(1 + seed % 3)))
    xf(run)
    expected = host_side(xprof_op_stats(run))
    assert expected["steps"] or expected["disjoint"]
    assert host_side(read_op_stats(run)) == expected
