#include "hlo/matrix/origin.h"

/* No real chain is near these lengths. */
enum { MOST_STEPS = 96, MOST_SHORT_STEPS = 12, MOST_USERS = 8, LARGEST_ROUNDING = 256 };

static const xf_computation *body_of(const xf_instruction *instruction) {
  bool has_body = instruction->opcode == XF_HLO_FUSION || instruction->opcode == XF_HLO_CALL;
  return has_body && instruction->called.count ? instruction->called.items[0] : NULL;
}

static const xf_instruction *argument_of(const xf_instruction *parameter) {
  const xf_computation *body = parameter->parent;
  if (body->caller_count != 1 || body_of(body->caller) != body) return NULL;
  return xf_hlo_operand(body->caller, (size_t)parameter->parameter_number);
}

static const xf_instruction *member_of(const xf_instruction *element) {
  const xf_instruction *tuple = xf_hlo_operand(element, 0);
  if (tuple && tuple->opcode == XF_HLO_OPT_BARRIER) tuple = xf_hlo_operand(tuple, 0);
  if (tuple && body_of(tuple)) tuple = body_of(tuple)->root;
  if (!tuple || tuple->opcode != XF_HLO_TUPLE) return NULL;
  return xf_hlo_operand(tuple, (size_t)element->attributes->tuple_index);
}

/* The same array one step earlier, across the boundary of a fusion or a call; NULL if this is no boundary. */
static const xf_instruction *across_boundary(const xf_instruction *value) {
  if (value->opcode == XF_HLO_PARAMETER) return argument_of(value);
  if (value->opcode == XF_HLO_GET_TUPLE_ELEMENT) return member_of(value);
  return body_of(value) ? body_of(value)->root : NULL;
}

bool xf_is_repetition(const xf_instruction *value, int64_t *count) {
  for (int step = 0; value && step < MOST_SHORT_STEPS; step++) {
    const xf_instruction *source = xf_hlo_operand(value, 0);
    switch (value->opcode) {
      case XF_HLO_BROADCAST:
        *count = source ? source->shape->elements : 0;
        return source && *count < value->shape->elements;
      case XF_HLO_BITCAST:
      case XF_HLO_CONVERT:
      case XF_HLO_COPY:
      case XF_HLO_RESHAPE:
      case XF_HLO_TRANSPOSE: value = source; break;
      default: value = across_boundary(value);
    }
  }
  return false;
}

/* The operand of a multiplication or a division that is scaled by the other. */
static const xf_instruction *scaled_operand(const xf_instruction *scaling, xf_scaling *kind) {
  for (size_t scale = scaling->opcode == XF_HLO_DIVIDE; scale < 2 && scaling->operands.count == 2; scale++) {
    int64_t count;
    if (!xf_is_repetition(scaling->operands.items[scale], &count)) continue;
    *kind = XF_MAX(*kind, count == 1 ? XF_SCALED_BY_SCALAR : XF_SCALED_BY_ARRAY);
    return scaling->operands.items[1 - scale];
  }
  return NULL;
}

/* The operand of a select whose other side is a constant, as in a mask. */
static const xf_instruction *selected_operand(const xf_instruction *select) {
  for (size_t side = 1; side < 3 && select->operands.count == 3; side++) {
    int64_t count;
    if (xf_is_repetition(select->operands.items[side], &count) && count == 1)
      return select->operands.items[3 - side];
  }
  return NULL;
}

/* XLA's own pads bear no name, or borrow the product's or the operand's. */
static bool is_the_users(const xf_instruction *pad) {
  static const char *const primitives[] = {"pad",    "Pad",     "concatenate",
                                           "Concat", "scatter", "dynamic_update_slice"};
  const char *name = pad->metadata->op_name, *slash = strrchr(name, '/');
  for (size_t i = 0; i < XF_COUNT(primitives); i++) {
    if (xf_starts_with(slash ? slash + 1 : name, primitives[i])) return true;
  }
  return false;
}

static bool is_rounding(const xf_instruction *pad) {
  const Xf__Hlo__Padding *padding = pad->attributes->padding_config;
  if (!padding || !pad->operands.count || padding->n_dimensions != pad->shape->rank) return false;
  for (size_t i = 0; i < padding->n_dimensions; i++) {
    const Xf__Hlo__PaddingDimension *dim = padding->dimensions[i];
    if (dim->low || dim->interior || dim->high < 0 || dim->high >= LARGEST_ROUNDING) return false;
  }
  return !is_the_users(pad);
}

typedef struct {
  xf_origin origin;
  const xf_instruction *operand;
  xf_scaling scaling; /* met so far */
} walk;

static const xf_instruction *before_convert(walk *state, const xf_instruction *convert) {
  const xf_instruction *source = xf_hlo_operand(convert, 0);
  /* Values that are quantised here were something else before. */
  if (!source || xf_dtype_bits(convert->shape->dtype) <= 8) return NULL;
  int bits = xf_dtype_bits(source->shape->dtype);
  if (bits && bits < xf_dtype_bits(state->origin.type)) {
    state->origin.type = source->shape->dtype;
    state->origin.widening = convert;
    state->origin.scaling = state->scaling;
  }
  return source;
}

static const xf_instruction *step_back(walk *state, const xf_instruction *value) {
  xf_origin *origin = &state->origin;
  switch (value->opcode) {
    case XF_HLO_CONVERT: return before_convert(state, value);
    case XF_HLO_MULTIPLY:
    case XF_HLO_DIVIDE: return scaled_operand(value, &state->scaling);
    case XF_HLO_SELECT: return selected_operand(value);
    case XF_HLO_PAD:
      if (!origin->pad && value->shape->elements == state->operand->shape->elements && is_rounding(value))
        origin->pad = value;
      return xf_hlo_operand(value, 0);
    case XF_HLO_SLICE:
      if (!origin->stored) origin->slice = value;
      return xf_hlo_operand(value, 0);
    case XF_HLO_ALL_GATHER:
    case XF_HLO_ALL_GATHER_DONE:
    case XF_HLO_ALL_GATHER_START:
    case XF_HLO_BITCAST:
    case XF_HLO_BROADCAST:
    case XF_HLO_CONCATENATE:
    case XF_HLO_COPY:
    case XF_HLO_DYNAMIC_SLICE:
    case XF_HLO_RESHAPE:
    case XF_HLO_REVERSE:
    case XF_HLO_TRANSPOSE: return xf_hlo_operand(value, 0);
    default: return across_boundary(value);
  }
}

xf_origin xf_origin_of(const xf_instruction *operand) {
  walk state = {.origin.type = operand->shape->dtype, .operand = operand};
  const xf_instruction *value = operand;
  for (int step = 0; value && step < MOST_STEPS; step++) {
    if (!state.origin.stored && !xf_hlo_is_fused(value)) state.origin.stored = value;
    value = step_back(&state, value);
  }
  return state.origin;
}

int64_t xf_size_before_pad(const xf_instruction *pad, int64_t size) {
  const xf_shape *shape = pad ? pad->shape : NULL;
  for (size_t place = 0; shape && place < shape->rank; place++) {
    int64_t axis = shape->minor_to_major ? shape->minor_to_major[place] : (int64_t)(shape->rank - 1 - place);
    int64_t before = xf_shape_dim(pad->operands.items[0]->shape, axis);
    if (shape->dims[axis] == size) return before > 0 && before < size ? before : size;
  }
  return size;
}

const xf_instruction *xf_launcher_of(const xf_instruction *instruction) {
  while (xf_hlo_is_fused(instruction)) instruction = instruction->parent->caller;
  return instruction;
}

const xf_instruction *xf_only_reader(const xf_instruction *op) {
  for (int step = 0; step < MOST_SHORT_STEPS && op->users.count <= MOST_USERS; step++) {
    const xf_instruction *reader = NULL;
    XF_EACH (user, op->users) {
      if ((*user)->opcode == XF_HLO_GET_TUPLE_ELEMENT && (*user)->attributes->tuple_index != 0) continue;
      if (reader) return NULL;
      reader = *user;
    }
    if (!reader || (reader->opcode != XF_HLO_GET_TUPLE_ELEMENT && reader->opcode != XF_HLO_BITCAST))
      return reader;
    op = reader;
  }
  return NULL;
}

bool xf_splits_k(const xf_product *product) {
  const xf_instruction *op = xf_launcher_of(product->instruction), *value = xf_only_reader(op);
  const xf_computation *body = value ? xf_hlo_fused(value) : NULL;
  if (product->batch <= 1 || !body) return false;
  for (size_t i = 0; i < XF_MIN(body->instructions.count, MOST_STEPS); i++) {
    const xf_instruction *sum = body->instructions.items[i];
    if (sum->opcode == XF_HLO_REDUCE &&
        xf_equal(sum->metadata->op_name, product->instruction->metadata->op_name) &&
        sum->shape->elements == xf_shape_first(op->shape)->elements / product->batch)
      return true;
  }
  return false;
}
