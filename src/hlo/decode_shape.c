#include "hlo/decode.h"

enum { SHAPE_TYPE = 2, SHAPE_DIMS = 3, SHAPE_MEMBER = 4, SHAPE_LAYOUT = 5, SHAPE_IS_DYNAMIC = 6 };
enum { LAYOUT_MINOR_TO_MAJOR = 1, LAYOUT_ELEMENT_BITS = 7, LAYOUT_MEMORY_SPACE = 8 };

typedef struct {
  xf_numbers dims, is_dynamic, minor_to_major;
  XF_VEC(const xf_shape *) members;
} shape_lists;

bool xf_decode_numbers(xf_arena *arena, const xf_field *field, xf_numbers *numbers) {
  if (field->type != XF_WIRE_BYTES) {
    *XF_PUSH(arena, *numbers) = (int64_t)field->value;
    return field->type == XF_WIRE_VARINT;
  }
  xf_wire wire = xf_wire_of(field->bytes);
  uint64_t value;
  while (wire.at < wire.end && xf_wire_varint(&wire, &value)) *XF_PUSH(arena, *numbers) = (int64_t)value;
  return !wire.damaged;
}

static bool read_layout(xf_arena *scratch, xf_str bytes, xf_shape *shape, xf_numbers *minor_to_major) {
  xf_wire wire = xf_wire_of(bytes);
  xf_field field;
  while (xf_wire_next(&wire, &field)) {
    if (field.number == LAYOUT_ELEMENT_BITS) shape->element_bits = (int64_t)field.value;
    if (field.number == LAYOUT_MEMORY_SPACE) shape->memory_space = (int64_t)field.value;
    if (field.number == LAYOUT_MINOR_TO_MAJOR && !xf_decode_numbers(scratch, &field, minor_to_major))
      return false;
  }
  return !wire.damaged;
}

static bool read_field(xf_hlo_decoder *decoder, const xf_field *field, unsigned depth, xf_shape *shape,
                       shape_lists *lists) {
  switch (field->number) {
    case SHAPE_TYPE:
      shape->dtype = field->value < XF_DTYPE_COUNT ? (xf_dtype)field->value : XF_DTYPE_UNKNOWN;
      break;
    case SHAPE_DIMS: return xf_decode_numbers(decoder->scratch, field, &lists->dims);
    case SHAPE_IS_DYNAMIC: return xf_decode_numbers(decoder->scratch, field, &lists->is_dynamic);
    case SHAPE_LAYOUT: return read_layout(decoder->scratch, field->bytes, shape, &lists->minor_to_major);
    case SHAPE_MEMBER: {
      const xf_shape *member = xf_decode_shape(decoder, field->bytes, depth + 1);
      *XF_PUSH(decoder->scratch, lists->members) = member;
      return member != NULL;
    }
    default: break;
  }
  return true;
}

static bool is_permutation(xf_arena *scratch, const xf_numbers *numbers) {
  bool *seen = XF_NEW_ARRAY(scratch, bool, numbers->count);
  XF_EACH (number, *numbers) {
    if ((uint64_t)*number >= numbers->count || seen[*number]) return false;
    seen[*number] = true;
  }
  return true;
}

static void finish_tuple(xf_arena *arena, const shape_lists *lists, xf_shape *shape) {
  const xf_shape **members = XF_NEW_ARRAY(arena, const xf_shape *, lists->members.count);
  XF_EACH (member, lists->members) {
    members[shape->member_count++] = *member;
    shape->elements = xf_add(shape->elements, (*member)->elements);
    shape->bytes = xf_add(shape->bytes, (*member)->bytes);
  }
  shape->members = members;
}

static const bool *dynamic_flags(xf_arena *arena, const xf_numbers *given, size_t rank) {
  bool *flags = NULL;
  for (size_t i = 0; i < given->count && i < rank; i++) {
    if (!given->items[i]) continue;
    if (!flags) flags = XF_NEW_ARRAY(arena, bool, rank);
    flags[i] = true;
  }
  return flags;
}

static void finish_array(xf_hlo_decoder *decoder, const shape_lists *lists, xf_shape *shape) {
  size_t rank = shape->rank = lists->dims.count;
  int64_t *dims = XF_NEW_ARRAY(decoder->arena, int64_t, rank);
  shape->elements = 1;
  for (size_t i = 0; i < rank; i++) {
    dims[i] = lists->dims.items[i];
    shape->elements = xf_mul(shape->elements, dims[i]);
  }
  shape->dims = dims;
  shape->is_dynamic = dynamic_flags(decoder->arena, &lists->is_dynamic, rank);
  if (rank && lists->minor_to_major.count == rank && is_permutation(decoder->scratch, &lists->minor_to_major))
    shape->minor_to_major = xf_copy(decoder->arena, lists->minor_to_major.items, rank * sizeof(int64_t));

  int64_t bits = shape->element_bits ? shape->element_bits : xf_round_up(xf_dtype_bits(shape->dtype), 8);
  if (shape->dtype == XF_DTYPE_UNKNOWN && !bits) bits = XF_UNKNOWN_AMOUNT;
  shape->bytes = bits % 8 ? xf_div_up(xf_mul(shape->elements, bits), 8) : xf_mul(shape->elements, bits / 8);
}

const xf_shape *xf_decode_shape(xf_hlo_decoder *decoder, xf_str bytes, unsigned depth) {
  /* A tuple inside a tuple is read anew, or one that was seen before could hide how deep the nesting is. */
  const xf_shape *known = xf_decoded_before(decoder, &decoder->shapes, bytes);
  if (known && (depth == 0 || !known->member_count)) return known;
  if (depth > xf_options(decoder->arena)->max_depth) {
    decoder->too_deep = true;
    return NULL;
  }

  xf_shape *shape = XF_NEW(decoder->arena, xf_shape);
  shape_lists lists = {0};
  xf_wire wire = xf_wire_of(bytes);
  xf_field field;
  while (xf_wire_next(&wire, &field))
    if (!read_field(decoder, &field, depth, shape, &lists)) return NULL;
  if (wire.damaged || lists.dims.count > XF_MAX_RANK) return NULL;

  if (xf_shape_is_tuple(shape))
    finish_tuple(decoder->arena, &lists, shape);
  else
    finish_array(decoder, &lists, shape);
  return depth && shape->member_count ? shape : xf_keep_decoded(decoder, &decoder->shapes, bytes, shape);
}
