#include "xplane/stats.h"

#include <math.h>

_Static_assert(XF_STAT_KIND_COUNT <= 64, "a set of kinds is one word");

xf_stat_kind xf_stat_kind_named(xf_str name) {
#define NAME_OF(kind, text) [XF_STAT_##kind] = {text, sizeof(text) - 1},
  static const xf_str names[XF_STAT_KIND_COUNT] = {XF_STAT_KINDS(NAME_OF)};
#undef NAME_OF
  for (xf_stat_kind kind = XF_STAT_OTHER + 1; kind < XF_STAT_KIND_COUNT; kind++) {
    if (xf_str_equal(name, names[kind])) return kind;
  }
  return XF_STAT_OTHER;
}

double xf_value_real(const xf_value *value) {
  if (value && value->type == XF_VALUE_INT) return (double)(int64_t)value->bits;
  double real = NAN;
  if (value && value->type == XF_VALUE_REAL) memcpy(&real, &value->bits, sizeof real);
  return real;
}

uint64_t xf_value_uint(const xf_value *value, uint64_t fallback) {
  if (!value) return fallback;
  if (value->type == XF_VALUE_INT) return value->bits;
  if (value->type == XF_VALUE_REAL) {
    double real = xf_value_real(value);
    return real >= 0 && real < 0x1p64 ? (uint64_t)real : fallback;
  }
  uint64_t number;
  return value->type != XF_VALUE_BYTES && xf_str_to_uint(value->text, &number) ? number : fallback;
}
