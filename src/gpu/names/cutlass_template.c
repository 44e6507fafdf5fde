/* CUTLASS's entry points around a C++ type: `cutlass::device_kernel<GemmUniversal<...>>`. The types of a
 * kernel that a user wrote prove nothing, since a helper may be handed the same types as the product. */
#include "gpu/names/family.h"

static const char FAMILY[] = "CUTLASS";

/* Looked for in the outermost types alone. */
static const char *const HELPERS[] = {"ReduceSplitK",
                                      "FlashAttnFwdCombine",
                                      "FlashAttnBwdPreprocess",
                                      "FlashAttnBwdPostprocess",
                                      "FmhaKernelBwdSumOdO",
                                      "FmhaKernelBwdConvert",
                                      "FmhaMlaReductionKernel",
                                      "ApplySoftmaxFinalReduction",
                                      "StructuredSparseCompressor",
                                      NULL};
#define OUTERMOST_BYTES 160

static const char *const SCALAR[] = {"MmaSimt", "OpClassSimt", "UniversalFMA", NULL};

static const char *const TENSOR[] = {"MmaTensorOp",
                                     "OpClassTensorOp",
                                     "TensorOpMultiplicand",
                                     "MmaVoltaTensorOp",
                                     "WmmaTensorOp",
                                     "GMMA",
                                     "Gmma",
                                     "SM100_MMA",
                                     "TmaUmma",
                                     "SM70_8x8x4",
                                     "SM75_16x8x",
                                     "SM75_8x8x",
                                     "SM80_16x8x",
                                     "SM80_8x8x",
                                     "SM89_16x8x",
                                     "SM90_16x8x",
                                     "SM120_16x8x",
                                     "MainloopSm120",
                                     "FlashAttnFwdSm",
                                     "FlashAttnBwdSm",
                                     NULL};

/* An instruction's name spells D, A and B, or its kind. */
static const struct {
  const char *part;
  xf_math_set math;
  int passes;
} INSTRUCTIONS[] = {
    {"F32BF16BF16", XF_MATH_BIT(XF_MATH_BF16)},
    {"F32F16F16", XF_MATH_BIT(XF_MATH_F16)},
    {"F16F16F16", XF_MATH_BIT(XF_MATH_F16)},
    {"F32TF32TF32", XF_MATH_BIT(XF_MATH_TF32)},
    {"F32E4M3", XF_MATH_BIT(XF_MATH_FP8)},
    {"F32E5M2", XF_MATH_BIT(XF_MATH_FP8)},
    {"S32S8", XF_MATH_BIT(XF_MATH_INT8)},
    {"F64F64F64", XF_MATH_BIT(XF_MATH_F64)},
    {"MMA_F16BF16", XF_MATH_16_BIT},
    {"MMA_TF32", XF_MATH_BIT(XF_MATH_TF32)},
    {"MMA_S8", XF_MATH_BIT(XF_MATH_INT8)},
    {"MMA_MXF4", XF_MATH_BIT(XF_MATH_FP4)},
    {"F8F6F4", XF_MATH_BIT(XF_MATH_FP8) | XF_MATH_BIT(XF_MATH_FP6) | XF_MATH_BIT(XF_MATH_FP4)},
    {"FastBF16", XF_MATH_BIT(XF_MATH_BF16)},
    {"FastF16", XF_MATH_BIT(XF_MATH_F16)},
    {"FastF32", XF_MATH_BIT(XF_MATH_TF32), 3},
};

static void read_tensor_math(const xf_symbol *symbol, xf_kernel_name *name) {
  xf_math_set element = xf_math_set_of(name->storage);
  for (size_t i = 0; i < XF_COUNT(INSTRUCTIONS); i++) {
    if (xf_str_find(symbol->arguments, INSTRUCTIONS[i].part) < 0) continue;
    name->math = INSTRUCTIONS[i].math & element ? element : INSTRUCTIONS[i].math;
    name->passes = INSTRUCTIONS[i].passes;
    return;
  }
  /* The first type may be the accumulator's where mangling hides the inputs', and one of two where they
   * differ. */
  if (xf_find_any(XF_ANY_OF("MixedInput", "Dequantiz"), symbol->arguments)) return;
  bool is_early_float = xf_str_find(symbol->arguments, "TileAccessIterator") >= 0 && !symbol->is_mangled;
  name->math = name->storage != XF_MATH_F32 ? element : is_early_float ? XF_MATH_BIT(XF_MATH_TF32) : 0;
}

static void read_tile(xf_str arguments, xf_kernel_name *name) {
  ptrdiff_t at = xf_str_find(arguments, "GemmShape<");
  if (at < 0) return;
  xf_str rest = {arguments.data + at, arguments.size - (size_t)at};
  xf_str_cut(&rest, '<');
  int *sizes[] = {&name->tile_m, &name->tile_n, &name->tile_k};
  for (size_t i = 0; i < XF_COUNT(sizes); i++) {
    xf_take(&rest, "(int)");
    *sizes[i] = xf_take_number(&rest);
    xf_take(&rest, ", ");
  }
}

bool xf_read_cutlass_template(xf_arena *arena, const xf_symbol *symbol, const xf_gpu *gpu,
                              xf_kernel_name *name) {
  (void)gpu;
  if (!xf_glob_any(XF_ANY_OF("Kernel", "Kernel#", "device_kernel"), symbol->base)) return false;
  /* Nsight Compute leaves the namespace out. */
  if (symbol->scope.size && !xf_glob("cutlass*", symbol->scope)) return false;
  xf_str outermost = symbol->arguments;
  if (outermost.size > OUTERMOST_BYTES) outermost.size = OUTERMOST_BYTES;
  const char *helper = xf_find_any(HELPERS, outermost);
  if (helper) {
    xf_name_helper(arena, name, FAMILY, xf_str_of(helper));
    return true;
  }
  const char *scalar = xf_find_any(SCALAR, symbol->arguments),
             *tensor = xf_find_any(TENSOR, symbol->arguments);
  if (!scalar == !tensor) return false;
  name->storage = xf_symbol_element_type(symbol);
  if (tensor) read_tensor_math(symbol, name);
  if (scalar && xf_math_bits(name->storage) >= 32) name->math = xf_math_set_of(name->storage);
  if (name->storage == XF_MATH_TF32) name->storage = XF_MATH_F32;
  name->is_sparse = xf_find_any(XF_ANY_OF("SparseMma", "SPARSE"), symbol->arguments) != NULL;
  read_tile(symbol->arguments, name);
  xf_name_product(arena, name, FAMILY, tensor ? XF_YES : XF_NO, xf_str_of(tensor ? tensor : scalar));
  return true;
}
