#include "base/verdict.h"

#include "base/str.h"
#include "base/vec.h"

static const char *const ANSWERS[] = {"unknown", "no", "yes"};
static const char *const CONFIDENCES[] = {"unknown", "likely", "proven", "measured"};

static const struct {
  const char *name, *label;
  int bits;
} MATH[XF_MATH_COUNT] = {
    [XF_MATH_UNKNOWN] = {NULL, "unknown", 0}, [XF_MATH_F64] = {"f64", "FP64", 64},
    [XF_MATH_F32] = {"f32", "FP32", 32},      [XF_MATH_TF32] = {"tf32", "TF32", 32},
    [XF_MATH_F16] = {"f16", "FP16", 16},      [XF_MATH_BF16] = {"bf16", "BF16", 16},
    [XF_MATH_FP8] = {"fp8", "FP8", 8},        [XF_MATH_FP6] = {"fp6", "FP6", 6},
    [XF_MATH_FP4] = {"fp4", "FP4", 4},        [XF_MATH_INT8] = {"int8", "INT8", 8},
    [XF_MATH_INT4] = {"int4", "INT4", 4},
};

const char *xf_answer_name(xf_answer answer) { return ANSWERS[answer]; }
const char *xf_confidence_name(xf_confidence confidence) { return CONFIDENCES[confidence]; }
const char *xf_math_name(xf_math math) { return MATH[math].name; }
const char *xf_math_label(xf_math math) { return MATH[math].label; }
int xf_math_bits(xf_math math) { return MATH[math].bits; }

xf_math xf_math_only(xf_math_set set) {
  return set && !(set & (set - 1)) ? (xf_math)__builtin_ctz(set) : XF_MATH_UNKNOWN;
}

xf_math xf_math_named(const char *name) {
  xf_math math = XF_MATH_COUNT;
  while (--math && !xf_equal(name, MATH[math].name)) continue;
  return math;
}
