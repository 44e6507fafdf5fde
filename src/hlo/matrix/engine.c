/* TransformerEngine's GEMMs. Their operands are the left matrix, its scale, the right matrix and its scale.
 */
#include <math.h>

#include "hlo/matrix/ffi.h"
#include "hlo/matrix/reading.h"

enum { RIGHT_MATRIX = 2 };

typedef struct {
  int64_t rows, columns;
} matrix;

/* The operand as a matrix whose rows are the dimensions before a boundary, after any transposition. */
static matrix flatten(const xf_instruction *operand, xf_str config, const char *boundary_key,
                      const char *transposed_key) {
  const xf_shape *shape = operand->shape;
  int64_t boundary = xf_ffi_int(config, boundary_key, -1);
  if (boundary < 0 || (uint64_t)boundary > shape->rank) return (matrix){XF_UNKNOWN_AMOUNT, XF_UNKNOWN_AMOUNT};
  matrix flat = {1, 1};
  for (size_t i = 0; i < shape->rank; i++) {
    int64_t *side = (int64_t)i < boundary ? &flat.rows : &flat.columns;
    *side = xf_mul(*side, shape->dims[i]);
  }
  return xf_ffi_int(config, transposed_key, 0) ? (matrix){flat.columns, flat.rows} : flat;
}

static xf_matrix_kind kind_of_scaling(xf_str config) {
  enum { MXFP8 = 2, NVFP4_1D = 4, NVFP4_2D = 5 };
  int64_t mode = xf_ffi_int(config, "scaling_mode", 0);
  return mode == MXFP8 || mode == NVFP4_1D || mode == NVFP4_2D ? XF_MATRIX_SCALED_DOT : XF_MATRIX_DOT;
}

void xf_read_engine_gemm(xf_reading *reading, const xf_instruction *call) {
  xf_str config = call->backend_config;
  xf_product *product = xf_add_product(reading, kind_of_scaling(config), call, RIGHT_MATRIX);
  /* With a collective inside, the call multiplies more rows than its operand has. */
  if (!product->lhs || xf_ffi_int(config, "collective_op", 0) != 0) return;
  matrix lhs = flatten(product->lhs, config, "lhs_axis_boundary", "lhs_transposed");
  matrix rhs = flatten(product->rhs, config, "rhs_axis_boundary", "rhs_transposed");
  if (lhs.columns != rhs.rows) return;
  product->batch = 1;
  product->m = lhs.rows;
  product->k = lhs.columns;
  product->n = rhs.columns;
  xf_count_flops(reading, product);
}

void xf_read_engine_grouped_gemm(xf_reading *reading, const xf_instruction *call) {
  xf_product *product = xf_add_product(reading, XF_MATRIX_RAGGED_DOT, call, RIGHT_MATRIX);
  product->batch = 1;
  product->m = xf_ffi_int(call->backend_config, "M", XF_UNKNOWN_AMOUNT);
  product->n = xf_ffi_int(call->backend_config, "N", XF_UNKNOWN_AMOUNT);
  product->k = xf_ffi_int(call->backend_config, "K", XF_UNKNOWN_AMOUNT);
  xf_count_flops(reading, product);
  xf_may_overstate(reading, INFINITY); /* ragged groups, counted by their capacity */
}
