#include "hlo/matrix/reading.h"

#include <ctype.h>
#include <math.h>

const cJSON *xf_reading_json(xf_reading *reading, const xf_instruction *instruction) {
  if (!instruction->backend_config.size) return NULL;
  if (!reading->scratch) reading->scratch = xf_arena_child(reading->arena);
  return xf_json_parse(reading->scratch, instruction->backend_config);
}

const cJSON *xf_config_member(const cJSON *config, const char *wrapper) {
  const cJSON *member = xf_json_get(config, wrapper);
  return member ? member : config;
}

xf_product *xf_add_product(xf_reading *reading, xf_matrix_kind kind, const xf_instruction *instruction,
                           size_t rhs) {
  xf_product *product = XF_PUSH(reading->arena, reading->op->products);
  product->kind = kind;
  product->batch = product->m = product->n = product->k = product->flops = XF_UNKNOWN_AMOUNT;
  product->instruction = instruction;
  if (xf_hlo_operand(instruction, rhs)) {
    product->lhs = xf_hlo_operand(instruction, 0);
    product->rhs = xf_hlo_operand(instruction, rhs);
    product->lhs_type = product->lhs->shape->dtype;
    product->rhs_type = product->rhs->shape->dtype;
  }
  const Xf__Hlo__Precision *precision = instruction->attributes->precision_config;
  if (precision) {
    product->algorithm = precision->algorithm;
    for (size_t i = 0; i < precision->n_operand_precision; i++) {
      if (precision->operand_precision[i] <= XF_PRECISION_HIGHEST)
        product->precision = XF_MAX(product->precision, precision->operand_precision[i]);
    }
  }
  return product;
}

void xf_may_overstate(xf_reading *reading, double factor) {
  if (!(factor <= reading->op->overstatement)) reading->op->overstatement = factor;
}

void xf_count_flops(xf_reading *reading, xf_product *product) {
  product->flops = xf_mul(xf_mul(2, product->batch), xf_mul(xf_mul(product->m, product->n), product->k));
  if (product->lhs_type == XF_DTYPE_C64 || product->lhs_type == XF_DTYPE_C128) {
    product->flops = xf_mul(product->flops, 4);
    xf_may_overstate(reading, 4.0 / 3); /* a complex product in three multiplications */
  }
  if (product->lhs && (product->lhs->shape->is_dynamic || product->rhs->shape->is_dynamic))
    xf_may_overstate(reading, INFINITY); /* dynamic shapes, counted by their bounds */
}

bool xf_jaxlib_is_at_least(const xf_target *target, int major, int minor, int patch) {
  const int wanted[] = {major, minor, patch};
  xf_str rest = xf_str_of(target->jaxlib);
  for (size_t i = 0; i < XF_COUNT(wanted); i++) {
    uint64_t part;
    if (!xf_str_to_uint(xf_str_cut(&rest, '.'), &part)) part = 0;
    if (part != (uint64_t)wanted[i]) return part > (uint64_t)wanted[i];
  }
  return true;
}

const char *xf_sanitized_name(xf_arena *arena, xf_str name) {
  char *copy = xf_str_copy(arena, name);
  for (char *c = copy; *c; c++) {
    if (!isalnum((unsigned char)*c) && *c != '$') *c = '_';
  }
  return copy;
}
