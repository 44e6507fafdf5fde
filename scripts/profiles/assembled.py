"""Profiles in the style of TensorFlow and of ROCm. No compiler made any part of them."""

from support import Module, Profile

_EIGEN = (
    "void Eigen::internal::EigenMetaKernel<Eigen::TensorEvaluator<Eigen::TensorAssignOp<Eigen::TensorMap<"
    "Eigen::Tensor<float, 1, 1, int>, 16>, Eigen::TensorCwiseUnaryOp<relu_op>>, Eigen::GpuDevice>, int>"
)
_BACKWARD = "gradient_tape/model/"
# TensorFlow's op, the operands that its host event states, and its kernels with their microseconds.
_KERAS_STEP = [
    ("model/conv1/Conv2D:Conv2D", None, [
        ("void cudnn::winograd_nonfused::winogradForwardData4x4<float, float>(float*)", 90),
        ("volta_sgemm_128x64_nn", 160),
        ("void cudnn::winograd_nonfused::winogradForwardOutput4x4<float, float>(float*)", 150),
    ]),
    ("model/conv1/Relu:Relu", None, [(_EIGEN, 60)]),
    ("model/conv2/Conv2D:Conv2D", None, [
        ("void nchwToNhwcKernel<__half, __half, float, true, false>(int, int, __half const*, __half*)", 70),
        ("turing_fp16_s1688cudnn_fp16_256x128_ldg8_relu_f2f_exp_small_nhwc_tn_v1", 420),
    ]),
    ("model/dense/MatMul:MatMul", "(half[512,4096];half[4096,1024])", [
        ("turing_fp16_s1688gemm_fp16_128x128_ldg8_f2f_nn", 130),
    ]),
    ("model/logits/MatMul:MatMul", "(float[512,1024];float[1024,10])", [
        ("volta_sgemm_32x32_sliced1x4_nn", 18),
        ("void splitKreduce_kernel<float, float, float>(cublasSplitKParams<float>, float const*, float*)", 4),
    ]),
    (f"{_BACKWARD}conv2/Conv2D/Conv2DBackpropFilter:Conv2DBackpropFilter", None, [
        ("void wgrad_alg0_engine<__half, 128, 6, 8, 3, 3, 5, false, 512>(int, __half const*, __half*)", 900),
    ]),
    ("Adam/update/ResourceApplyAdam:ResourceApplyAdam", None, [
        ("void tensorflow::functor::ApplyAdamKernel<float>(int, float*, float*, float*)", 210),
    ]),
]  # fmt: skip


def tensorflow_cnn() -> Profile:
    """Three Keras steps on a T4, without XLA, from a release that names neither the vendor nor the GPU."""
    profile = Profile("keras", jax=None)
    gpu = profile.add_gpu("t4", device_vendor=None, gpu_device_name=None)
    for step in range(3):
        start_ns = gpu.now_ps / 1000
        profile.host_event("IteratorGetNext:IteratorGetNext", start_ns + 1000, 200_000)
        gpu.now_ps += 250 * 10**6
        gpu.memcpy("H2D", 6 << 20, ns=500_000)
        for op, shape, kernels in _KERAS_STEP:
            op_start_ns = gpu.now_ps / 1000
            for name, us in kernels:
                gpu.launch(name, ns=us * 1000, tf_op=op, shape=shape)
            profile.host_event(op, op_start_ns, gpu.now_ps / 1000 - op_start_ns)
        profile.host_event("train", start_ns, gpu.now_ps / 1000 - start_ns, _r=1, step_num=step)
    profile.add_launch_calls()
    return profile


def amd_gemm() -> Profile:
    """JAX on two MI300X, with a third that is idle."""
    module = Module("jit_step", 5, old=True)
    a, b, c = module.parameters("bf16[8192,8192]", "bf16[8192,8192]", "f32[4096,4096]")
    narrow = module.cublas(
        a, b, target="__cublas$gemm", op_name="jit(step)/up/dot_general", source="step.py:7"
    )
    tanh = module.elementwise(module.element(narrow), source="step.py:8")
    fused = module.triton_gemm(tanh, b, op_name="jit(step)/down/dot_general", source="step.py:9")
    wide = module.cublas(
        c, c, target="__cublas$gemm", op_name="jit(step)/gram/dot_general", source="step.py:10"
    )
    kernels = [
        ("Cijk_Ailk_Bljk_BBS_BH_MT256x256x64_MI16x16x16x1_SN_GSU1_ISA942_WG64_4_1_WGM8.kd", narrow, 1750),
        ("loop_tanh_fusion_1.kd", tanh, 70),
        ("gemm_fusion_dot_1.kd", fused, 2400),
        ("Cijk_Ailk_Bljk_SB_MT128x128x16_MI32x32x2x1_SN_GSU1_ISA942_WG64_4_1_WGM8.kd", wide, 1300),
    ]
    details = " grid:1024,1,1 block:256,1,1 private_mem:0 group_mem:0 occ_pct:0"
    profile = Profile("rocm", jax=None)
    for gpu in [profile.add_gpu("mi300x", gpu_device_name=None) for _ in range(2)]:
        for name, op, us in kernels * 4:
            gpu.launch(name, op, ns=us * 1000, kernel_details=details, scope_range_id=None)
    profile.add_gpu(None)
    return profile
