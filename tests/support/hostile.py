"""Profiles that are small, and would cost a careless reader gigabytes or minutes. All in them is made up.

Each function takes a count, and gives a Profile or the bytes of a file.
"""

from . import packing
from .edits import hide_ops
from .hlo import Module
from .profile import Profile
from .wire import field
from .xspace import Event, Line

MATRIX = "bf16[64,64]"


def launching(*ops, in_graph=False, name=None):
    profile = Profile()
    gpu = profile.add_gpu()
    for op in ops:
        gpu.launch(name, op)
    if in_graph:
        hide_ops(profile, node_ids=False)
    return profile


def ordinary():
    module = Module()
    return launching(module.triton_gemm(*module.parameters(MATRIX, MATRIX)))


def with_plane_bytes(profile, name, more):
    """The profile, with raw fields added to one of its planes."""
    profile.encode()
    rest, alone = Profile(jax=None), Profile(jax=None)
    rest.planes = [plane for plane in profile.planes if plane.name != name]
    alone.planes, alone.hostnames = [profile.plane(name)], []
    data = alone.encode()
    start = next(at for at in range(1, 9) if data[at] < 0x80) + 1
    return rest.encode() + field(1, data[start:] + more)


def empty_planes(count):
    return ordinary().encode() + field(1, b"") * count


def many_kinds_of_gpu(count):
    profile, module = Profile(), Module()
    op = module.triton_gemm(*module.parameters(MATRIX, MATRIX))
    for number in range(count):
        profile.add_gpu(clock_rate=1_000_000 + number).launch(None, op)
    return profile


def empty_streams(count):
    profile = ordinary()
    hide_ops(profile)
    return with_plane_bytes(profile, "/device:GPU:0", field(3, b"") * count)


def busy_streams(count):
    profile = ordinary()
    hide_ops(profile)
    events = profile.kernels()
    profile.plane("/device:GPU:0").lines += [Line(100 + n, "Stream", events) for n in range(count)]
    return profile


def empty_threads(count):
    profile = ordinary()
    profile.host_event("step", 0, 1e6, _r=1)
    return with_plane_bytes(profile, "/host:CPU", field(3, b"") * count)


def threads_and_names(count):
    profile = ordinary()
    profile.plane("/host:CPU").lines += [
        Line(n, "python", [Event(f"op{n}:MatMul", n * 100, 50, {"_r": 1})]) for n in range(count)
    ]
    return profile


def nested_host_events(count):
    profile = ordinary()
    for n in range(count):
        profile.host_event(f"op{n % 100}:MatMul", n, 2 * (count - n), _r=1, step_num=n)
    return profile


def chained_host_events(count):
    """Each is a step that starts the next, and the last starts the first."""
    profile = ordinary()
    for n in range(count):
        profile.host_event("step", 10 * n, 5, _r=1, _pt=0, _p=n, _ct=0, _c=(n - 1) % count)
    return profile


def one_context_for_all(count):
    profile = ordinary()
    for n in range(count):
        profile.host_event("step", 10 * n, 5, _r=1, _pt=0, _p=1)
        profile.host_event("work", 10 * n, 5, thread=2, _ct=0, _c=1)
    return profile


def one_name_with_many_stats(count):
    profile = ordinary()
    profile.host_event("step", 0, 5, _r=1).shared_stats = {"_r": 1} | dict.fromkeys(
        range(1000, 1000 + count), 1
    )
    return with_plane_bytes(profile, "/host:CPU", field(3, field(4, b"\x08\x01\x18\x01") * count))


def many_hosts(count):
    data = ordinary().encode()
    return packing.zstd(packing.tar_of({f"host{n}.xplane.pb": data for n in range(count)}))


def many_modules(count):
    modules = [Module(program_id=n) for n in range(count)]
    return launching(*(module.triton_gemm(*module.parameters(MATRIX, MATRIX)) for module in modules))


def many_names_in_one_op(count):
    module, profile = Module(), Profile()
    call = module.cublas(*module.parameters("f32[1023,1023]", "f32[1023,1023]"))
    profile.add_gpu().execute(call, [(f"ampere_sgemm_{n}x64_nn", 1000) for n in range(count)])
    return profile


def chain(computation, value, count, opcode="bitcast"):
    for _ in range(count):
        value = computation.add(opcode, value.proto.shape, value)
    return value


def long_chain_in_a_fusion(count):
    def body(inner, a, b):
        return inner.dot(chain(inner, inner.convert(a, "bf16"), count), b)

    module = Module()
    return launching(module.triton_gemm(*module.parameters("f8e4m3fn[64,64]", MATRIX), body=body))


def many_products_behind_a_chain(count):
    module = Module()
    value = chain(module, module.convert(module.parameter("f8e4m3fn[63,63]"), "bf16"), count)
    return launching(*(module.cublas(value, value) for _ in range(count)), name="ampere_sgemm_64x64_nn")


def many_products_in_a_fusion(count):
    def body(inner, a):
        value = far = chain(inner, a, count, "negate")
        for _ in range(count):
            value = inner.dot(value, far)
        return value

    module = Module()
    return launching(module.triton_gemm(module.parameter(MATRIX), body=body))


def diamonds(count):
    """There are 2 ** count ways from the product to its parameter."""

    def body(inner, a):
        for _ in range(count):
            a = inner.add("multiply", MATRIX, a, a)
        return inner.dot(a, a)

    module = Module()
    return launching(module.triton_gemm(module.parameter(MATRIX), body=body), in_graph=True)


def fusion_of_many_operands(count):
    def body(inner):
        values = [inner.add("parameter", MATRIX, parameter_number=n) for n in range(count)]
        return inner.add("concatenate", MATRIX, *values)

    module = Module()
    value = module.parameter(MATRIX)
    inner = module.nested("fused", body, [], True)
    return launching(module.add("fusion", MATRIX, *[value] * count, calls=[inner], fusion_kind="kLoop"))


def doubling(opcode, count):
    """Each computation calls the one below twice."""
    module = Module()
    value = module.parameter(MATRIX)
    below = module.nested("level", lambda inner, x: inner.dot(x, x), [value], opcode == "fusion")
    product = below.instructions[-1]
    for _ in range(count):

        def body(inner, x, below=below):
            return inner.add(opcode, MATRIX, inner.add(opcode, MATRIX, x, calls=[below]), calls=[below])

        below = module.nested("level", body, [value], opcode == "fusion")
    top = module.add(opcode, MATRIX, value, calls=[below])
    profile = launching(top, product, in_graph=True)
    profile.gpus()[0].launch("library", top)
    return profile


def doubling_calls(count):
    return doubling("call", count)


def doubling_loops(count):
    return doubling("while", count)


def doubling_reductions(count):
    return doubling("reduce", count)


def doubling_fusions(count):
    return doubling("fusion", count)


def one_reducer_for_all(count):
    module = Module()
    value, scalar = module.parameters(MATRIX, "bf16[]")
    reducer = module.nested("sum", lambda inner, x: chain(inner, x, count, "negate"), [scalar])
    return launching(
        *(module.add("reduce", "bf16[64]", value, scalar, calls=[reducer]) for _ in range(count))
    )


def twins_in_a_graph(count):
    module = Module()
    value = module.parameter(MATRIX)
    ops = [module.elementwise(value) for _ in range(count)]
    return launching(*ops, name="loop_tanh_fusion_1", in_graph=True)


def loops_in_a_graph(count):
    module, ops = Module(), []

    def body(inner, x):
        ops.append(inner.cublas(x, x))
        return inner.element(ops[-1])

    value = module.parameter(MATRIX)
    for _ in range(count):
        module.loop(body, value, trips=2**62)
    return launching(*reversed(ops), name="mystery", in_graph=True)


def deep_stacks(count):
    module = Module()
    value = module.parameter(MATRIX)
    ops = [
        module.add("negate", MATRIX, value, source=f"/lib/site-packages/jax/{n}.py:1") for n in range(count)
    ]
    profile, proto = launching(*ops).drop_hlo(), module.proto()
    for number, frame in enumerate(proto.hlo_module.stack_frame_index.stack_frames):
        frame.parent_frame_id = number
    profile.add_hlo(proto)
    return profile


def many_dimensions(count):
    module = Module()
    value = module.parameter(f"bf16[{','.join('1' * count)}]")
    axes = range(count - 1)
    return launching(module.triton_gemm(value, value, contract=([count - 1],) * 2, batch=(axes, axes)))


def nested_names(count):
    profile = Profile()
    gpu = profile.add_gpu()
    for opening in "<", "(", "cutlass::gemm::kernel::GemmUniversal<", "I", "1", "_x", "N7cutlass":
        for start in "void cutlass::device_kernel<", "_ZN7cutlass6KernelI", "sm90_xmma_gemm", "Cijk_Alik":
            gpu.launch(start + opening * (count // len(opening)))
    return profile


def nested_scopes(count):
    module = Module()
    value = module.parameter(MATRIX)
    return launching(
        *(module.triton_gemm(value, value, op_name=part * count) for part in ("a/", "jit(", "/"))
    )


def nested_config(count):
    module = Module()
    value = module.parameter(MATRIX)
    return launching(*(module.cublas(value, value, config=text * count) for text in ("[", '{"a":')), name="k")


def longest_events(count):
    """75 hours on each of `count` GPUs."""
    profile, module = Profile(), Module()
    op = module.cublas(*module.parameters("bf16[1048576,1048576]", "bf16[1048576,1048576]"))
    for _ in range(count):
        profile.add_gpu().launch("mystery", op, ns=3e12, times=90)
    profile.host_event("step", 0, 3e12, _r=1)
    profile.add_launch_calls()
    return profile
