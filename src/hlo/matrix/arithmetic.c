/* Which arithmetic a product asks for, whether the GPU's Tensor Cores offer it, and what its back end is
 * known to do with it. The rules for Triton were taken from the PTX that XLA emits. */
#include "hlo/matrix/reading.h"

/* By PrecisionConfig.Algorithm's numbers. The last two are expanded into separate FP8 dots before we see
 * them. */
static const struct {
  const char *name;
  xf_math math;
  int passes;
} algorithms[] = {
    {"UNSET"},
    {"ANY_F8_ANY_F8_F32", XF_MATH_FP8, 1},
    {"ANY_F8_ANY_F8_F32_FAST_ACCUM", XF_MATH_FP8, 1},
    {"F16_F16_F16", XF_MATH_F16, 1},
    {"F16_F16_F32", XF_MATH_F16, 1},
    {"BF16_BF16_BF16", XF_MATH_BF16, 1},
    {"BF16_BF16_F32", XF_MATH_BF16, 1},
    {"BF16_BF16_F32_X3", XF_MATH_BF16, 3},
    {"BF16_BF16_F32_X6", XF_MATH_BF16, 6},
    {"TF32_TF32_F32", XF_MATH_TF32, 1},
    {"TF32_TF32_F32_X3", XF_MATH_TF32, 3},
    {"F32_F32_F32", XF_MATH_F32, 1},
    {"F64_F64_F64", XF_MATH_F64, 1},
    {"BF16_BF16_F32_X9", XF_MATH_BF16, 9},
    {"BF16_BF16_FP8X3", XF_MATH_FP8, 3},
    {"BF16_BF16_FP8X4", XF_MATH_FP8, 4},
};

enum { ALGORITHM_BF16_X9 = 13 };

int xf_algorithm_named(const char *name) {
  if (xf_equal(name, "ALG_UNSET")) return 0;
  for (size_t i = 1; i < XF_COUNT(algorithms) && xf_starts_with(name, "ALG_DOT_"); i++) {
    if (xf_equal(name + strlen("ALG_DOT_"), algorithms[i].name)) return (int)i;
  }
  return (int)XF_COUNT(algorithms);
}

xf_math xf_math_of_dtype(xf_dtype dtype) {
  switch (dtype) {
    case XF_DTYPE_F64:
    case XF_DTYPE_C128: return XF_MATH_F64;
    case XF_DTYPE_F32:
    case XF_DTYPE_C64: return XF_MATH_F32;
    case XF_DTYPE_F16: return XF_MATH_F16;
    case XF_DTYPE_BF16: return XF_MATH_BF16;
    case XF_DTYPE_S8:
    case XF_DTYPE_U8: return XF_MATH_INT8;
    case XF_DTYPE_S4:
    case XF_DTYPE_U4: return XF_MATH_INT4;
    case XF_DTYPE_F8E8M0FNU: return XF_MATH_UNKNOWN; /* it only scales */
    default: break;
  }
  int bits = xf_dtype_is_float(dtype) ? xf_dtype_bits(dtype) : 0;
  return bits == 8 ? XF_MATH_FP8 : bits == 6 ? XF_MATH_FP6 : bits == 4 ? XF_MATH_FP4 : XF_MATH_UNKNOWN;
}

static xf_math operand_math(const xf_product *product) {
  xf_math lhs = xf_math_of_dtype(product->lhs_type), rhs = xf_math_of_dtype(product->rhs_type);
  if (!lhs || !rhs) return XF_MATH_UNKNOWN;
  return xf_math_bits(rhs) > xf_math_bits(lhs) ? rhs : lhs;
}

/* The arithmetic that the product would get on Tensor Cores, at its dtype and precision. */
static xf_math asked_math(const xf_reading *reading, const xf_product *product) {
  const xf_target *target = reading->target;
  xf_math math = operand_math(product);
  if (product->algorithm < 0 || (size_t)product->algorithm >= XF_COUNT(algorithms)) return XF_MATH_UNKNOWN;
  /* An algorithm narrows operands. Those that XLA has already narrowed or widened for it speak for
   * themselves. */
  if (product->algorithm && math == XF_MATH_F32) {
    reading->op->passes = algorithms[product->algorithm].passes;
    return algorithms[product->algorithm].math;
  }
  bool allows_tf32 = math == XF_MATH_F32 && product->precision != XF_PRECISION_HIGHEST;
  if (target->is_amd) {
    xf_backend backend = reading->op->backend;
    allows_tf32 &= backend == XF_BACKEND_TRITON || backend == XF_BACKEND_PALLAS;
  }
  if (allows_tf32 && target->tensor_cores[XF_MATH_TF32] != XF_NO) return XF_MATH_TF32;
  return math;
}

static const char *units(const xf_target *target) { return target->is_amd ? "matrix cores" : "Tensor Cores"; }

static const char *how_to_be_eligible(const xf_reading *reading, const xf_product *product, xf_math math) {
  const xf_answer *does = reading->target->tensor_cores;
  if (math == XF_MATH_F32 && does[XF_MATH_TF32] == XF_YES) {
    return product->kind == XF_MATRIX_CONVOLUTION
               ? "Leave the precision at its default, which allows TF32, or use BF16."
               : "Leave the precision at its default, which allows TF32; or ask for "
                 "precision=\"BF16_BF16_F32_X6\", "
                 "which is about as exact as FP32 and runs on Tensor Cores.";
  }
  if (!math && does[XF_MATH_INT8] == XF_YES)
    return "Use int8 operands with preferred_element_type=int32, or a floating-point type.";
  if (math == XF_MATH_F64 && does[XF_MATH_TF32] == XF_YES)
    return "Use FP32 or BF16, if that is exact enough.";
  if (does[XF_MATH_BF16] == XF_YES) return "Use BF16 or FP16.";
  return does[XF_MATH_F16] == XF_YES ? "Use FP16, the only floating-point type that they take." : NULL;
}

static const char *why_not_eligible(const xf_reading *reading, const xf_product *product, xf_math math) {
  const xf_target *target = reading->target;
  xf_arena *arena = reading->arena;
  if (target->tensor_cores[XF_MATH_F16] == XF_NO)
    return xf_format(arena, "This GPU has no %s.", units(target));
  if (!math) return xf_format(arena, "No %s multiply %s values.", units(target), reading->op->storage_type);
  if (math == XF_MATH_F32 && target->tensor_cores[XF_MATH_TF32] == XF_YES) {
    return xf_format(arena, "It asks for full FP32 (%s), which rules out TF32.",
                     product->algorithm ? "algorithm F32_F32_F32" : "precision=\"highest\"");
  }
  return xf_format(arena, "This GPU's %s do not do %s.", units(target),
                   math == XF_MATH_F32 ? "FP32 or TF32" : xf_math_label(math));
}

/* Where the Tensor Cores lack a narrow type, a kernel widens it to one that they have. */
static xf_math widen_for_gpu(const xf_reading *reading, const xf_product *product, xf_math math) {
  const xf_answer *does = reading->target->tensor_cores;
  if (math == XF_MATH_INT4 && does[math] == XF_NO) return XF_MATH_INT8;
  if (!xf_is_narrow_float(math) || does[math] != XF_NO) return math;
  reading->op->widened_because =
      xf_format(reading->arena, "this GPU has no %s arithmetic", xf_math_label(math));
  return product->kind == XF_MATRIX_SCALED_DOT ? XF_MATH_BF16 : XF_MATH_F16;
}

static void judge_eligibility(const xf_reading *reading, const xf_product *product, xf_math math) {
  xf_matrix_op *op = reading->op;
  const xf_target *target = reading->target;
  bool is_wide_integer = !operand_math(product) && op->storage_type && !xf_dtype_is_float(product->lhs_type);
  if (math) {
    op->eligible = math == XF_MATH_F32 && !target->is_amd && target->cc ? XF_NO : target->tensor_cores[math];
  } else if (is_wide_integer || target->tensor_cores[XF_MATH_F16] == XF_NO) {
    op->eligible = XF_NO;
  }
  if (op->eligible == XF_NO) {
    op->eligible_reason = why_not_eligible(reading, product, math);
    op->to_be_eligible = how_to_be_eligible(reading, product, math);
  } else if (op->eligible == XF_UNKNOWN) {
    op->eligible_reason = math ? xf_format(reading->arena, "It is not known whether this GPU has %s for %s.",
                                           units(target), xf_math_label(math))
                               : "The arithmetic of its product cannot be read from the HLO.";
  } else if (math == XF_MATH_TF32) {
    op->eligible_reason =
        xf_format(reading->arena, "Its precision allows TF32, which this GPU's %s do.", units(target));
  } else {
    op->eligible_reason = xf_format(reading->arena, "It is a product in %s, which this GPU's %s do.",
                                    xf_math_label(math), units(target));
  }
}

static void expect(xf_matrix_op *op, xf_answer answer, const char *sentence) {
  op->uses_tensor_core = answer;
  op->strength = answer == XF_UNKNOWN ? XF_UNSURE : XF_LIKELY;
  op->expectation = sentence;
}

/* On compute capability 9.0 to 11.0 only the large instructions do FP8; the small ones convert it to FP16. */
static const char *why_tile_widens(const xf_reading *reading, const xf_product *product) {
  const xf_tiling *tile = &reading->op->tiling;
  bool is_hopper = reading->target->cc == 90;
  bool warps_fit = is_hopper ? tile->warps % 4 == 0 : tile->warps == 4 || tile->warps == 8;
  int64_t n_step = xf_jaxlib_is_at_least(reading->target, 0, 8, 0) ? 16 : 8;
  if (is_hopper && reading->op->backend == XF_BACKEND_PALLAS)
    return "Pallas asks for an exact FP32 sum, which this GPU's FP8 instruction does not give";
  if (is_hopper && product->precision == XF_PRECISION_HIGHEST &&
      xf_jaxlib_is_at_least(reading->target, 0, 11, 2))
    return "precision=\"highest\" keeps Triton from using the FP8 instruction";
  if (warps_fit && tile->m % 64 == 0 && tile->n % n_step == 0 && (!tile->k || tile->k >= 32)) return NULL;
  reading->op->is_widened_by_tile = true;
  const char *depth = tile->k ? xf_format(reading->arena, "x%lld", (long long)tile->k) : "";
  return xf_format(
      reading->arena,
      "Triton's tile of %lldx%lld%s with %lld warps does not fit the FP8 instruction, which needs 64x16x32 "
      "and 4 warps",
      (long long)tile->m, (long long)tile->n, depth, (long long)tile->warps);
}

static void judge_narrow_triton(const xf_reading *reading, const xf_product *product) {
  xf_matrix_op *op = reading->op;
  int cc = reading->target->cc;
  bool is_scaled = product->kind == XF_MATRIX_SCALED_DOT;
  if (is_scaled && cc && cc < 100) {
    op->widened_because = "block-scaled products need compute capability 10.0";
  } else if (cc >= 90 && cc < 120) {
    if (!op->tiling.m || !op->tiling.warps) {
      op->tensor_math = XF_MATH_UNKNOWN;
      return;
    }
    op->widened_because = why_tile_widens(reading, product);
  }
  if (op->widened_because) op->tensor_math = is_scaled ? XF_MATH_BF16 : XF_MATH_F16;
}

/* The reason for which Triton leaves an eligible product on CUDA cores, or NULL. */
static const char *why_triton_declines(const xf_reading *reading, const xf_product *product) {
  const xf_target *target = reading->target;
  xf_math math = reading->op->tensor_math;
  if (target->cc && target->cc < 80) return "Triton uses no Tensor Cores before compute capability 8.0.";
  if (target->is_amd) return NULL;
  if (math == XF_MATH_F64 && target->cc > 90 && !xf_jaxlib_is_at_least(target, 0, 11, 0))
    return "Before JAX 0.11, Triton runs FP64 on CUDA cores on this GPU.";
  if (math == XF_MATH_TF32 && !product->algorithm && product->precision == XF_PRECISION_HIGH &&
      !xf_jaxlib_is_at_least(target, 0, 11, 1))
    return "Before JAX 0.11.1, Triton runs precision=\"high\" in full FP32 on CUDA cores.";
  return NULL;
}

static void judge_triton(const xf_reading *reading, const xf_product *product) {
  xf_matrix_op *op = reading->op;
  const char *declined = why_triton_declines(reading, product);
  if (declined) {
    expect(op, XF_NO, declined);
    return;
  }
  if (xf_is_narrow_float(op->tensor_math)) judge_narrow_triton(reading, product);
  if (product->algorithm == ALGORITHM_BF16_X9 && xf_jaxlib_is_at_least(reading->target, 0, 9, 0) &&
      !reading->target->is_amd) {
    op->tensor_math = XF_MATH_TF32;
    op->passes = 1;
    expect(op, XF_YES,
           "Triton compiles the algorithm BF16_BF16_F32_X9 to one TF32 product in this version of JAX.");
  } else if (op->widened_because) {
    expect(op, XF_YES,
           xf_format(reading->arena, "Triton runs this dot on %s in %s, since %s.", units(reading->target),
                     xf_math_label(op->tensor_math), op->widened_because));
  } else {
    expect(op, XF_YES,
           xf_format(reading->arena, "Triton compiles a dot of %s values to matrix instructions.",
                     op->storage_type));
  }
}

/* Shapes for which a library may well prefer a kernel without matrix instructions. */
static const char *why_library_may_decline(const xf_product *product, xf_math math) {
  if (product->kind == XF_MATRIX_ATTENTION || product->flops < 0) return NULL;
  if (product->kind != XF_MATRIX_CONVOLUTION) {
    int64_t least = XF_MIN(XF_MIN(product->m, product->n), product->k);
    return least == 1                              ? "a product with a vector"
           : least < 8 && xf_math_bits(math) >= 32 ? "so thin a product"
                                                   : NULL;
  }
  const Xf__Hlo__Window *window = product->instruction->attributes->window;
  int64_t inputs = product->k;
  for (size_t i = 0; window && i < window->n_dimensions; i++)
    inputs /= XF_MAX(window->dimensions[i]->size, 1);
  return inputs < 8 || product->n < 8 ? "a convolution with so few channels in a group" : NULL;
}

static void judge_library(const xf_reading *reading, const xf_product *product) {
  xf_matrix_op *op = reading->op;
  const char *library = xf_backend_name(op->backend, reading->target);
  const char *doubt = why_library_may_decline(product, op->tensor_math);
  const char *sentence;
  if (op->tensor_math == XF_MATH_F64 && product->kind == XF_MATRIX_CONVOLUTION) doubt = "an FP64 convolution";
  if (doubt) {
    sentence = xf_format(reading->arena, "For %s, %s has kernels with and without %s.", doubt, library,
                         units(reading->target));
  } else if (op->tensor_math == XF_MATH_TF32) {
    sentence =
        xf_format(reading->arena, "The HLO allows TF32, and %s then usually picks a TF32 kernel.", library);
  } else {
    sentence =
        xf_format(reading->arena, "The HLO sends a product in %s to %s, which usually runs those on %s.",
                  xf_math_label(op->tensor_math), library, units(reading->target));
  }
  expect(op, doubt ? XF_UNKNOWN : XF_YES, sentence);
}

static void judge_product(const xf_reading *reading, const xf_product *product) {
  xf_matrix_op *op = reading->op;
  xf_math math = widen_for_gpu(reading, product, asked_math(reading, product)),
          stored = operand_math(product);
  judge_eligibility(reading, product, math);
  if (op->eligible != XF_NO) op->tensor_math = math;
  /* CUDA cores accumulate 16-bit and narrower floats in FP32. */
  op->scalar_math =
      stored == XF_MATH_F16 || stored == XF_MATH_BF16 || xf_is_narrow_float(stored) ? XF_MATH_F32 : stored;

  if (op->backend == XF_BACKEND_SCALAR) {
    op->passes = 1;
    op->widened_because = NULL;
    expect(op, XF_NO,
           product->instruction->opcode == XF_HLO_MULTIPLY
               ? "XLA rewrote this product as multiplications and sums, which have no matrix instructions."
               : "XLA compiles this product as a plain loop, which has no matrix instructions.");
  } else if (op->eligible == XF_NO) {
    expect(op, XF_NO, op->eligible_reason);
  } else if (op->backend == XF_BACKEND_MOSAIC) {
    expect(op, XF_YES, "The kernel's Mosaic code holds matrix instructions.");
  } else if (op->backend == XF_BACKEND_PALLAS && !math) {
    expect(op, reading->target->tensor_cores[XF_MATH_F16], "The kernel's Triton code holds a dot.");
  } else if (op->eligible == XF_UNKNOWN || op->backend == XF_BACKEND_UNKNOWN) {
    return;
  } else if (op->backend == XF_BACKEND_TRITON || op->backend == XF_BACKEND_PALLAS) {
    judge_triton(reading, product);
  } else {
    judge_library(reading, product);
  }
}

static const char *why_no_product(xf_backend backend) {
  switch (backend) {
    case XF_BACKEND_SCALAR: return "XLA compiles this op as a plain loop, which has no matrix instructions.";
    case XF_BACKEND_TRITON:
    case XF_BACKEND_PALLAS: return "The Triton code of this op holds no dot.";
    case XF_BACKEND_MOSAIC: return "The kernel's Mosaic code holds no matrix instructions.";
    case XF_BACKEND_COLLECTIVE: return "This op only communicates.";
    default: return "This op has no matrix product.";
  }
}

void xf_judge_arithmetic(xf_reading *reading) {
  xf_matrix_op *op = reading->op;
  if (op->products.count) {
    judge_product(reading, op->products.items);
  } else if (op->has_product == XF_NO) {
    op->eligible = XF_NO;
    op->eligible_reason = "It has no matrix product.";
    if (op->backend != XF_BACKEND_UNKNOWN) expect(op, XF_NO, why_no_product(op->backend));
  } else {
    op->eligible_reason = "The HLO does not say what this call computes.";
  }
  if (reading->is_certain && op->backend == XF_BACKEND_SCALAR && op->uses_tensor_core == XF_NO)
    op->strength = XF_PROVEN;
}
