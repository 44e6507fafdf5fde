/* Changes that keep an input's form, since nearly any other is refused at once. In protobuf, one field at any
 * depth changes and the lengths around it follow. In text, a number, a word or a line does. */
#include <ctype.h>
#include <stdlib.h>

#include "base/checked.h"
#include "base/wire.h"
#include "harness.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *donor, size_t donor_size,
                                 uint8_t *out, size_t max_size, unsigned seed);

typedef struct {
  xf_arena *arena;
  unsigned seed;
} mutator;

typedef XF_VEC(xf_field) fields;

static size_t below(mutator *self, size_t bound) { return (size_t)rand_r(&self->seed) % bound; }

static uint64_t other_number(mutator *self, uint64_t value) {
  static const unsigned EDGE_BITS[] = {0, 7, 16, 31, 32, 53, 62, 63};
  switch (below(self, 7)) {
    case 0: return below(self, 10);
    case 1: return value + below(self, 5) - 2;
    case 2: return -value;
    case 3: return below(self, 128);
    case 4: return UINT64_C(1) << below(self, 64);
    default: return (UINT64_C(1) << EDGE_BITS[below(self, XF_COUNT(EDGE_BITS))]) - below(self, 3);
  }
}

static xf_str scramble(mutator *self, xf_str bytes) {
  size_t room = bytes.size + 64;
  char *copy = memcpy(xf_alloc_raw(self->arena, room), bytes.data, bytes.size);
  return (xf_str){copy, LLVMFuzzerMutate((uint8_t *)copy, bytes.size, room)};
}

static int is_in_word(int c) { return isalnum(c) || c == '.'; }
static int is_in_line(int c) { return c != '\n'; }
static int is_in_quotes(int c) { return c != '"'; }

/* A random stretch of characters of one kind. */
static xf_str some_span(mutator *self, xf_str text, int (*belongs)(int)) {
  size_t start = below(self, text.size + 1);
  while (start < text.size && !belongs((uint8_t)text.data[start])) start++;
  size_t end = start;
  while (start && belongs((uint8_t)text.data[start - 1])) start--;
  while (end < text.size && belongs((uint8_t)text.data[end])) end++;
  return (xf_str){text.data + start, end - start};
}

static xf_str change_text(mutator *self, xf_str text, xf_str donor) {
  static const char *const ODD[] = {"",  "null", "1e308", "1e-320", "1e999", "nan",
                                    "0", "[]",   "\"\"",  "1e19",   "-0.5",  "99999999999999999999999"};
  static int (*const KINDS[])(int) = {isalnum, is_in_word, is_in_line, is_in_quotes};
  int (*kind)(int) = KINDS[below(self, XF_COUNT(KINDS))];
  xf_str old, new;
  switch (below(self, 6)) {
    case 0:
      old = some_span(self, text, isdigit);
      new = xf_str_of(xf_format(self->arena, "%lld", (long long)other_number(self, 1)));
      break;
    case 1:
      old = some_span(self, text, below(self, 2) ? is_in_word : isdigit);
      new = xf_str_of(ODD[below(self, XF_COUNT(ODD))]);
      break;
    case 2:
    case 3:
      old = some_span(self, text, kind);
      new = some_span(self, donor, kind);
      break;
    default: return scramble(self, text);
  }
  xf_buffer out = {self->arena};
  size_t start = (size_t)(old.data - text.data);
  xf_put_bytes(&out, text.data, start);
  xf_put_bytes(&out, new.data, new.size);
  xf_put_bytes(&out, old.data + old.size, text.size - start - old.size);
  return xf_buffer_view(&out);
}

/* None if the bytes are no message. */
static fields split(mutator *self, xf_str bytes) {
  fields all = {0};
  xf_wire wire = xf_wire_of(bytes);
  for (xf_field field; xf_wire_next(&wire, &field);) *XF_PUSH(self->arena, all) = field;
  return wire.damaged ? (fields){0} : all;
}

static xf_str join(mutator *self, const fields *all) {
  xf_buffer out = {self->arena};
  XF_EACH (field, *all) {
    if (!field->number) continue;
    if (field->type == XF_WIRE_BYTES) {
      xf_put_bytes_field(&out, field->number, field->bytes);
    } else if (field->type == XF_WIRE_VARINT) {
      xf_put_varint_field(&out, field->number, field->value);
    } else {
      xf_put_varint(&out, (uint64_t)field->number << 3 | field->type);
      xf_put_bytes(&out, &field->value, field->type == XF_WIRE_FIXED64 ? 8 : 4);
    }
  }
  return xf_buffer_view(&out);
}

/* Mostly by size, so that what lies deep in a large field gets its turn. */
static xf_field *some_field(mutator *self, const fields *all, size_t size) {
  size_t at = below(self, size);
  if (below(self, 3)) {
    XF_EACH (field, *all) {
      if (at < field->bytes.size + 2) return field;
      at -= field->bytes.size + 2;
    }
  }
  return &all->items[below(self, all->count)];
}

static xf_field some_namesake(mutator *self, const fields *donors, xf_field field) {
  size_t seen = 0;
  XF_EACH (donor, *donors)
    if (donor->number == field.number && !below(self, ++seen)) field = *donor;
  return field;
}

/* Dimensions and ids come as packed numbers. */
static xf_str change_packed(mutator *self, xf_str bytes) {
  xf_buffer out = {self->arena};
  xf_wire wire = xf_wire_of(bytes);
  for (uint64_t value; xf_wire_varint(&wire, &value);) {
    if (below(self, 12)) xf_put_varint(&out, below(self, 3) ? value : other_number(self, value));
    if (!below(self, 12)) xf_put_varint(&out, value);
  }
  return xf_buffer_view(&out);
}

static bool looks_packed(xf_str bytes) {
  return bytes.size && bytes.size < 48 && !(isalpha((uint8_t)bytes.data[0]) && bytes.size > 2);
}

/* `donor` lies at the same place in this input or another, so its parts make sense here. */
static xf_str change(mutator *self, xf_str bytes, xf_str donor, unsigned depth) {
  fields all = depth < 32 ? split(self, bytes) : (fields){0};
  if (!all.count)
    return depth && looks_packed(bytes) && below(self, 4) ? change_packed(self, bytes)
                                                          : change_text(self, bytes, donor);
  fields donors = split(self, donor);
  xf_field *field = some_field(self, &all, bytes.size), old = *field;
  xf_field namesake = some_namesake(self, &donors, old), *other = &all.items[below(self, all.count)];
  switch (below(self, old.bytes.size > 200 ? 64 : 16)) {
    case 0: field->number = 0; break;
    case 1: *field = *other, *other = old; break;
    case 2:
      for (size_t copies = below(self, 8) ? 1 : below(self, 32); copies; copies--)
        *XF_PUSH(self->arena, all) = old;
      break;
    case 3: *XF_PUSH(self->arena, all) = donors.count ? donors.items[below(self, donors.count)] : old; break;
    case 4:
    case 5: *field = namesake; break;
    case 6:
      if (below(self, 4))
        field->number = 1 + (uint32_t)below(self, below(self, 2) ? 8 : 100);
      else if (below(self, 2))
        field->type = old.type == XF_WIRE_VARINT ? XF_WIRE_FIXED64 : XF_WIRE_VARINT;
      else
        return scramble(self, bytes);
      break;
    default:
      if (old.type == XF_WIRE_BYTES) field->bytes = change(self, old.bytes, namesake.bytes, depth + 1);
      field->value = other_number(self, old.value);
  }
  return join(self, &all);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *donor, size_t donor_size,
                                 uint8_t *out, size_t max_size, unsigned seed) {
  mutator self = {xf_arena_root(NULL), seed};
  xf_str changed = {size ? (const char *)data : "", size};
  do changed = change(&self, changed, (xf_str){donor_size ? (const char *)donor : "", donor_size}, 0);
  while (!below(&self, 3));
  size = XF_MIN(changed.size, max_size);
  memmove(out, changed.data, size);
  xf_arena_free(self.arena);
  return size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
  return LLVMFuzzerCustomCrossOver(data, size, data, size, data, max_size, seed);
}
