/* rocBLAS and hipBLASLt: Cijk_<A>_<B>_<types>_..._MT<M>x<N>x<K>_MI<m>x<n>x<k>_..., where MI is the shape of a
 * matrix core instruction. */
#include "gpu/names/family.h"

static const char FAMILY[] = "Tensile";

/* The types read input, output, compute. A spelling comes before those that it starts with. */
static const struct {
  const char *prefix;
  xf_math math;
} INPUTS[] = {
    {"F8", XF_MATH_FP8}, {"B8", XF_MATH_FP8},  {"F6", XF_MATH_FP6},    {"B6", XF_MATH_FP6},
    {"F4", XF_MATH_FP4}, {"I8", XF_MATH_INT8}, {"4xi8", XF_MATH_INT8}, {"H", XF_MATH_F16},
    {"B", XF_MATH_BF16}, {"S", XF_MATH_F32},   {"C", XF_MATH_F32},     {"D", XF_MATH_F64},
    {"Z", XF_MATH_F64},
};

static xf_math take_input(xf_str *types) {
  for (size_t i = 0; i < XF_COUNT(INPUTS); i++)
    if (xf_take(types, INPUTS[i].prefix)) return INPUTS[i].math;
  return XF_MATH_UNKNOWN;
}

static xf_math_set matrix_math(xf_math input, xf_str after_types, const xf_gpu *gpu) {
  /* Operands of two types are followed by the types in which they are multiplied, as in F8H_HHS. */
  xf_str next = xf_str_cut(&after_types, '_');
  if (xf_str_is(next, "HHS") || xf_str_is(next, "HSS")) return XF_MATH_BIT(XF_MATH_F16);
  if (input != XF_MATH_F32 || !xf_str_is(next, "MX")) return xf_math_set_of(input);
  /* MX asks for xf32, which only gfx942 has; later parts put it together from BF16. */
  bool is_emulated = gpu && gpu->peaks[XF_MATH_TF32].on_tensor_cores == XF_NO;
  return XF_MATH_BIT(is_emulated ? XF_MATH_BF16 : XF_MATH_TF32);
}

bool xf_read_tensile(xf_arena *arena, const xf_symbol *symbol, const xf_gpu *gpu, xf_kernel_name *name) {
  xf_str rest = symbol->base;
  bool is_handwritten = xf_take(&rest, "Custom_"); /* its name need not list its parameters */
  if (!xf_take(&rest, "Cijk_")) return false;
  if (!xf_glob("A*_B*", rest) || xf_str_find(rest, "PostGSU") >= 0) {
    xf_name_helper(arena, name, FAMILY, symbol->base);
    return true;
  }
  xf_str_cut(&rest, '_');
  xf_str_cut(&rest, '_');
  xf_str types = xf_str_cut(&rest, '_'), after_types = rest, tile = xf_str_of("Cijk"), instruction = {"", 0};
  name->storage = take_input(&types);
  size_t tokens_after_tile = 0;
  while (rest.size && !instruction.size) {
    xf_str token = xf_str_cut(&rest, '_'), sizes = token;
    tokens_after_tile += name->tile_m != 0;
    if (xf_take(&sizes, "MT") && xf_read_tile(sizes, name)) tile = token;
    if (xf_glob("MI#*", token)) instruction = token;
  }
  if (instruction.size) {
    name->math = matrix_math(name->storage, after_types, gpu);
    xf_name_product(arena, name, FAMILY, XF_YES, instruction);
  } else if (tokens_after_tile >= 2 && !is_handwritten) {
    /* With fewer, the name may have been cut short before its MI. */
    if (xf_math_bits(name->storage) >= 32) name->math = xf_math_set_of(name->storage);
    xf_name_product(arena, name, FAMILY, XF_NO, tile);
    name->reason = "A Tensile name without an `MI` token means vector units, not matrix cores.";
  } else {
    xf_name_product(arena, name, FAMILY, XF_UNKNOWN, tile);
  }
  return true;
}
