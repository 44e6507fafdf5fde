/* What the grammars share, and the reader of rules. */
#include "gpu/names/family.h"

#include <ctype.h>

#include "base/checked.h"

bool xf_read_tile(xf_str token, xf_kernel_name *name) {
  if (name->tile_m || !xf_glob("#x#*", token)) return false;
  name->tile_m = xf_take_number(&token);
  if (xf_take(&token, "x")) name->tile_n = xf_take_number(&token);
  if (xf_take(&token, "x")) name->tile_k = xf_take_number(&token);
  return true;
}

void xf_name_product(xf_arena *arena, xf_kernel_name *name, const char *family, xf_answer uses_tensor_core,
                     xf_str token) {
  const char *meaning = uses_tensor_core == XF_YES  ? "means Tensor Cores"
                        : uses_tensor_core == XF_NO ? "means that no Tensor Cores are used"
                                                    : "does not say which units do the product";
  name->family = family;
  name->role = XF_ROLE_PRODUCT;
  name->uses_tensor_core = uses_tensor_core;
  name->reason =
      xf_format(arena, "In a name of the %s family, `%.*s` %s.", family, XF_QUOTED(token), meaning);
}

void xf_name_helper(xf_arena *arena, xf_kernel_name *name, const char *family, xf_str token) {
  *name = (xf_kernel_name){family, XF_ROLE_HELPER, XF_NO};
  name->reason = xf_format(arena, "In a name of the %s family, `%.*s` marks a helper that does no product.",
                           family, XF_QUOTED(token));
}

/* The start of a name in lower case; no function's own name is longer than the buffer. */
static xf_str lower_case(xf_str text, char buffer[256]) {
  size_t size = XF_MIN(text.size, 256);
  for (size_t i = 0; i < size; i++) buffer[i] = (char)tolower((unsigned char)text.data[i]);
  return (xf_str){buffer, size};
}

/* So that "convert" is no convolution, and "gamma" no MMA. */
static void blank_out(char *text, size_t size, const char *word) {
  for (ptrdiff_t at; (at = xf_str_find((xf_str){text, size}, word)) >= 0;)
    memset(text + at, '-', strlen(word));
}

/* Whether a name holds a word such as "gemm" or "attention", in any case. */
static bool has_matrix_word(xf_str base) {
  char buffer[256];
  xf_str text = lower_case(base, buffer);
  for (const char *const *word = XF_ANY_OF("conver", "gamma", "ilinear", "_linear1d"); *word; word++)
    blank_out(buffer, text.size, *word);
  return xf_find_any(
             XF_ANY_OF("gemm", "gemv", "mma", "mfma", "matmul", "mat_mul", "_mm", "bmm", "conv", "attention",
                       "attn", "mha", "mla", "dot", "linear", "contraction", "einsum", "hadamard", "marlin",
                       "tensorcore", "tensor_core", "mlp", "dgrad", "wgrad", "fprop", "flash", "sdp", "proj",
                       "product", "fmoe", "fused_moe", "fused_expert"),
             text) != NULL;
}

/* A list cannot know the variants that a library will add. */
static bool names_matrix_instruction(xf_str base) {
  char buffer[256];
  return xf_find_any(XF_ANY_OF("hmma", "imma", "wmma", "gmma", "mfma", "xdlops", "tensorop", "tensor_op"),
                     lower_case(base, buffer)) != NULL;
}

static bool fits(const xf_name_rule *rule, const xf_symbol *symbol) {
  return (!rule->scopes || xf_glob_any(rule->scopes, symbol->scope)) &&
         (!rule->bases || xf_glob_any(rule->bases, symbol->base)) &&
         (!rule->marks || xf_find_any(rule->marks, symbol->arguments)) &&
         !(rule->unless_matrix_word && has_matrix_word(symbol->base)) &&
         !(rule->role == XF_ROLE_PRODUCT && rule->uses_tensor_core == XF_NO &&
           names_matrix_instruction(symbol->base));
}

static xf_math type_in_base(xf_str base) {
  while (base.size) {
    xf_str token = xf_str_cut(&base, '_');
    xf_math math = xf_take_type(&token);
    if (math != XF_MATH_UNKNOWN && !token.size) return math;
  }
  return XF_MATH_UNKNOWN;
}

static void read_types(const xf_name_rule *rule, const xf_symbol *symbol, xf_kernel_name *name) {
  name->math = rule->math;
  if (rule->types == XF_TYPES_NONE || rule->types == XF_TYPES_FIXED) return;
  xf_math element = type_in_base(symbol->base);
  if (element == XF_MATH_UNKNOWN) element = xf_symbol_element_type(symbol);
  if (rule->types == XF_TYPES_NARROWED) {
    if (!(rule->math & xf_math_set_of(element))) return;
    name->math = xf_math_set_of(element);
  } else if (element == XF_MATH_F32 || element == XF_MATH_F64) {
    name->math = xf_math_set_of(element);
  } else if (xf_math_bits(element) == 16) {
    bool names_float = xf_find_any(XF_ANY_OF(" float,", " float>", " float*", " float "), symbol->arguments);
    name->math = XF_MATH_BIT(XF_MATH_F32) | (names_float ? 0 : XF_MATH_BIT(element));
  }
  name->storage = element;
}

bool xf_read_by_rules(xf_arena *arena, const xf_symbol *symbol, const xf_gpu *gpu, xf_kernel_name *name) {
  (void)gpu;
  static const xf_name_rule *const TABLES[] = {XF_ATTENTION_RULES, XF_NVIDIA_RULES, XF_ROCM_RULES,
                                               XF_FRAMEWORK_RULES};
  for (size_t i = 0; i < XF_COUNT(TABLES); i++) {
    for (const xf_name_rule *rule = TABLES[i]; rule->family; rule++) {
      if (!fits(rule, symbol)) continue;
      *name = (xf_kernel_name){rule->family, rule->role, rule->uses_tensor_core};
      name->saves_multiplies = rule->saves_multiplies;
      name->reason = xf_format(arena, "`%.*s` is %s.", XF_QUOTED(symbol->base), rule->what);
      read_types(rule, symbol, name);
      return true;
    }
  }
  return false;
}
