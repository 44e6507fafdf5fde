/* Attention, and the products of serving libraries. Helpers come first, since their names extend the
 * products'. */
#include "gpu/names/family.h"

#define BIT(type) XF_MATH_BIT(XF_MATH_##type)

static const char ON_TENSOR_CORES[] = "an attention kernel that is written for Tensor Cores";
static const char HELPER[] = "a helper of an attention kernel, which does no matrix product";
static const char MEMORY_EFFICIENT[] = "memory-efficient attention";

const xf_name_rule XF_ATTENTION_RULES[] = {
    {"cuDNN attention", XF_ROLE_HELPER, XF_NO, HELPER,
     XF_ANY_OF("compute_dot_do_o*", "convert_dq*", "fmha_reduce_head*", "lean_reduction_kernel",
               "qkv_tma_setup*")},
    {"cuDNN attention", XF_ROLE_PRODUCT, XF_YES, ON_TENSOR_CORES,
     XF_ANY_OF("cudnn_generated_*_sdpa_sm#_flash_*prop_*fp8*",
               "cudnn_generated_*_sdpa_sm#_flash_*prop_*_f8_*"),
     .types = XF_TYPES_FIXED, .math = BIT(FP8)},
    /* "f16" stands for both 16-bit types there. */
    {"cuDNN attention", XF_ROLE_PRODUCT, XF_YES, ON_TENSOR_CORES,
     XF_ANY_OF("cudnn_generated_*_sdpa_sm#_flash_*prop*f16*"), .types = XF_TYPES_FIXED,
     .math = XF_MATH_16_BIT},
    {"cuDNN attention", XF_ROLE_PRODUCT, XF_YES, ON_TENSOR_CORES,
     XF_ANY_OF("cudnn_generated_*_sdpa_sm#_flash_*prop*")},

    {"FlashAttention", XF_ROLE_HELPER, XF_NO, HELPER,
     XF_ANY_OF("flash_fwd_splitkv_combine_kernel", "flash_fwd_*mla_combine_kernel", "flash_bwd_dot_do_o*",
               "flash_bwd_convert_d*", "flash_bwd_clear_dkvaccum*", "fmha_bwd_dot_do_o*",
               "prepare_varlen_num_blocks_kernel")},
    {"FlashAttention", XF_ROLE_PRODUCT, XF_YES, ON_TENSOR_CORES,
     XF_ANY_OF("flash_fwd_kernel", "flash_fwd_splitkv_kernel", "flash_fwd_splitkv_mla_kernel",
               "flash_bwd_dq_dk_dv_*", "fmha_fwd_loop_kernel", "fmha_bwd_dq_dk_dv_*", "fmha_bwd_q_dk_dv_*",
               "compute_attn_ws"),
     .marks = XF_ANY_OF("traits", "Traits", "_params"), .types = XF_TYPES_NARROWED,
     .math = XF_MATH_16_BIT | BIT(FP8)},
    {"FlashAttention", XF_ROLE_PRODUCT, XF_YES, ON_TENSOR_CORES,
     XF_ANY_OF("flash_fwd_kernel", "flash_fwd_splitkv_kernel", "flash_bwd_dq_dk_dv_loop_*",
               "fmha_fwd_loop_kernel", "fmha_fprop_fp16_*_kernel", "fmha_dgrad_fp16_*_kernel"),
     .types = XF_TYPES_NARROWED, .math = XF_MATH_16_BIT},
    {"FlashAttention", XF_ROLE_PRODUCT, XF_YES, ON_TENSOR_CORES,
     XF_ANY_OF("kernel_cutlass_*FlashAttentionForwardSm#*", "kernel_cutlass_*FlashAttentionBackwardSm#*")},

    {MEMORY_EFFICIENT, XF_ROLE_PRODUCT, XF_NO, "memory-efficient attention in a form that runs on CUDA cores",
     XF_ANY_OF("fmha_cutlass*_sm50", "fmha_cutlass*_f32_*_sm70", "fmha_cutlass*_f32_*_sm75")},
    {MEMORY_EFFICIENT, XF_ROLE_PRODUCT, XF_YES,
     "memory-efficient attention, which does FP32 as three TF32 products",
     XF_ANY_OF("fmha_cutlass*_f32_*_sm#"), .types = XF_TYPES_FIXED, .math = BIT(TF32)},
    {MEMORY_EFFICIENT, XF_ROLE_PRODUCT, XF_YES, ON_TENSOR_CORES, XF_ANY_OF("fmha_cutlass*f16_*_sm#"),
     .types = XF_TYPES_NARROWED, .math = XF_MATH_16_BIT},

    {"FlashInfer", XF_ROLE_HELPER, XF_NO, HELPER,
     XF_ANY_OF("PersistentVariableLengthMergeStatesKernel", "PersistentVariableLengthAttentionSumKernel",
               "MergeState*Kernel")},
    {"FlashInfer", XF_ROLE_PRODUCT, XF_NO, "FlashInfer's decoding attention, which runs on CUDA cores",
     XF_ANY_OF("BatchDecodeWithPagedKVCacheKernel", "SingleDecodeWithKVCacheKernel")},
    {"FlashInfer", XF_ROLE_PRODUCT, XF_YES, ON_TENSOR_CORES,
     XF_ANY_OF("BatchPrefillWith*KVCacheKernel", "SinglePrefillWithKVCacheKernel", "PrefillWithKVCacheKernel",
               "BatchMLAPage*AttentionKernel", "BatchMLAPageAttentionHopperKernel")},

    {"TensorRT-LLM", XF_ROLE_PRODUCT, XF_YES, ON_TENSOR_CORES, XF_ANY_OF("fmhaSm#*Kernel_QkvE4m3*"),
     .types = XF_TYPES_FIXED, .math = BIT(FP8)},
    {"TensorRT-LLM", XF_ROLE_PRODUCT, XF_YES, ON_TENSOR_CORES, XF_ANY_OF("fmhaSm#*Kernel_QkvBfloat16*"),
     .types = XF_TYPES_FIXED, .math = BIT(BF16)},
    {"TensorRT-LLM", XF_ROLE_PRODUCT, XF_YES, ON_TENSOR_CORES, XF_ANY_OF("fmhaSm#*Kernel_QkvFp16*"),
     .types = XF_TYPES_FIXED, .math = BIT(F16)},
    {"TensorRT-LLM", XF_ROLE_PRODUCT, XF_YES, ON_TENSOR_CORES,
     XF_ANY_OF("fmhaSm#*Kernel_Q*", "fmha_v2_*_sm#_kernel*")},
    {"TensorRT-LLM", XF_ROLE_PRODUCT, XF_YES, "a generated GEMM of FP4 by FP8 values on Tensor Cores",
     XF_ANY_OF("bmm_*_MxE2m1MxE4m3_*_m#x#x#_*", "gemm_*_MxE2m1MxE4m3_*_m#x#x#_*"), .types = XF_TYPES_FIXED,
     .math = BIT(FP8) | BIT(FP4)},
    {"TensorRT-LLM", XF_ROLE_PRODUCT, XF_YES,
     "a generated GEMM whose name gives its Tensor Core instruction's shape",
     XF_ANY_OF("bmm_*_t#x#x#*_m#x#x#_*", "gemm_*_t#x#x#*_m#x#x#_*", "Gemm*_tile#x#x#*_mma#x#x#_*")},

    {"vLLM", XF_ROLE_HELPER, XF_NO, HELPER,
     XF_ANY_OF("paged_attention_v2_reduce_kernel", "paged_attention_ll4mi_reduce_kernel",
               "merge_attn_states_kernel")},
    {"vLLM", XF_ROLE_PRODUCT, XF_NO, "vLLM's paged attention, which runs on CUDA cores",
     XF_ANY_OF("paged_attention_v#_kernel"), XF_ANY_OF("vllm")},
    {"vLLM", XF_ROLE_PRODUCT, XF_YES, ON_TENSOR_CORES,
     XF_ANY_OF("paged_attention_ll4mi_QKV_mfma*", "kernel_unified_attention_#d")},
    {"vLLM", XF_ROLE_PRODUCT, XF_YES, "a GEMM of vLLM and SGLang that is written for Tensor Cores",
     XF_ANY_OF("fused_moe_kernel", "fused_moe_kernel_gptq_awq", "_w8a8_block_fp8_matmul")},
    {"Marlin", XF_ROLE_PRODUCT, XF_YES, "a GEMM on quantised weights that is written for Tensor Cores",
     XF_ANY_OF("Marlin", "Marlin_24", "MarlinMoE"), .marks = XF_ANY_OF("int4")},
    {"DeepGEMM", XF_ROLE_PRODUCT, XF_YES, "a GEMM of DeepGEMM, which is written for Tensor Cores",
     XF_ANY_OF("sm#_*_gemm*_impl", "fp8_gemm_kernel*"), XF_ANY_OF("deep_gemm"), .types = XF_TYPES_NARROWED,
     .math = BIT(FP8) | BIT(BF16) | BIT(TF32) | BIT(FP4)},
    {0},
};
