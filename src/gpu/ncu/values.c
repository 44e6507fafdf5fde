/* The values of an export, as Nsight Compute and spreadsheets spell them in any locale. */
#include <ctype.h>
#include <math.h>

#include "base/checked.h"
#include "gpu/names/symbol.h"
#include "gpu/ncu/export.h"

typedef struct {
  double value; /* NAN if the text is no number */
  int decimals;
  bool has_exponent;
} number;

bool xf_ncu_heading_is(xf_str heading, const char *words) {
  for (size_t i = 0; i < heading.size; i++) {
    unsigned char c = (unsigned char)heading.data[i];
    if (!isalnum(c)) continue;
    if (*words == ' ') words++;
    if (tolower(c) != *words) return false;
    words++;
  }
  return !*words;
}

/* Spaces of any width and apostrophes group digits; a percent sign is the unit. */
static bool is_filler(char c) {
  return c == ' ' || c == '\'' || c == '%' || c == '+' || (unsigned char)c >= 0x80;
}

/* Where the decimal mark is, or the text's size. "5,312" and "5.312" are both thousands in a count, which is
 * a whole number, and both a fraction otherwise, since we read nothing else that reaches a thousand. */
static size_t find_decimal_mark(xf_str text, bool is_count) {
  size_t last = text.size, before = 0, after = 0, same = 0;
  for (size_t i = 0; i < text.size; i++)
    if (text.data[i] == '.' || text.data[i] == ',') last = i;
  if (last == text.size) return last;
  bool has_other_mark = false;
  for (size_t i = 0; i < text.size; i++) {
    same += text.data[i] == text.data[last];
    has_other_mark |= text.data[i] == (text.data[last] == '.' ? ',' : '.');
    if (isdigit((unsigned char)text.data[i])) ++*(i < last ? &before : &after);
  }
  if (same > 1) return text.size;
  bool groups = is_count && !has_other_mark && after == 3 && before >= 1 && before <= 3 && *text.data != '0';
  return groups ? text.size : last;
}

static bool take_exponent(xf_str *text, int *exponent) {
  for (size_t i = 1; i < text->size; i++) {
    if (text->data[i] != 'e' && text->data[i] != 'E') continue;
    xf_str rest = {text->data + i + 1, text->size - i - 1};
    int sign = xf_take(&rest, "-") ? -1 : 1;
    xf_take(&rest, "+");
    if (!xf_glob("#", rest) || rest.size > 2) return false;
    *exponent = sign * xf_take_number(&rest);
    text->size = i;
    return true;
  }
  return false;
}

static number read_number(xf_str text, bool is_count) {
  if (text.size > 64) return (number){NAN};
  int exponent = 0;
  number read = {.has_exponent = take_exponent(&text, &exponent)};
  size_t mark = find_decimal_mark(text, is_count && !read.has_exponent), digits = 0;
  for (size_t i = 0; i < text.size; i++) {
    char c = text.data[i];
    if (isdigit((unsigned char)c)) {
      read.value = 10 * read.value + (c - '0');
      read.decimals += i > mark;
      digits++;
    } else if (c != '.' && c != ',' && !is_filler(c)) {
      return (number){NAN};
    }
  }
  read.value = digits ? read.value * pow(10, exponent) / pow(10, read.decimals) : NAN;
  return read;
}

static uint32_t read_size(xf_str text) {
  number read = read_number(text, true);
  return read.value >= 1 && read.value <= UINT32_MAX && read.value == floor(read.value) ? (uint32_t)read.value
                                                                                        : 0;
}

/* "(128, 1, 1)", or the product alone. */
static void read_dimensions(xf_str text, uint32_t dimensions[3], int64_t *product) {
  if (!xf_take(&text, "(")) {
    if (!*product) *product = read_size(text);
    return;
  }
  text = xf_str_cut(&text, ')');
  char separator = xf_str_find(text, ";") >= 0 ? ';' : ',';
  uint32_t read[3];
  for (int i = 0; i < 3; i++) read[i] = read_size(xf_str_trim(xf_str_cut(&text, separator)));
  int64_t volume = xf_mul(xf_mul(read[0], read[1]), read[2]);
  if (volume <= 0 || text.size) return;
  memcpy(dimensions, read, sizeof read);
  *product = volume;
}

static void read_counter(xf_ncu_launch *launch, xf_counter counter, xf_str unit, xf_str text) {
  number read = read_number(text, counter.is_sum);
  bool is_scaled = unit.size > 1 && strchr("KMGT", *unit.data);
  /* Nsight Compute prints a true zero bare, and "0.00" for what it has rounded. */
  bool is_exact = counter.is_sum ? !is_scaled && !read.has_exponent && read.value == floor(read.value)
                                 : read.decimals == 0 || read.decimals >= 6;
  xf_counters_add(&launch->counters, counter, read.value, is_exact);
}

xf_ncu_metric xf_ncu_metric_named(xf_str name) {
  static const struct {
    const char *heading;
    xf_ncu_fact fact;
  } FACTS[] = {
      {"grid size", XF_NCU_GRID},
      {"launch grid size", XF_NCU_GRID},
      {"block size", XF_NCU_BLOCK},
      {"launch block size", XF_NCU_BLOCK},
      {"registers per thread", XF_NCU_REGISTERS},
      {"launch registers per thread", XF_NCU_REGISTERS},
      {"cc", XF_NCU_CC},
  };
  for (size_t i = 0; i < XF_COUNT(FACTS); i++)
    if (xf_ncu_heading_is(name, FACTS[i].heading)) return (xf_ncu_metric){FACTS[i].fact};
  /* The graphical tool puts the unit after the name. */
  xf_str word = xf_str_cut(&name, ' ');
  char lower[160];
  size_t size = XF_MIN(word.size, sizeof lower);
  for (size_t i = 0; i < size; i++) lower[i] = (char)tolower((unsigned char)word.data[i]);
  xf_counter counter = xf_counter_named((xf_str){lower, size});
  return (xf_ncu_metric){counter.kind ? XF_NCU_COUNTER : XF_NCU_NOTHING, counter};
}

void xf_ncu_record(xf_ncu_launch *launch, xf_ncu_metric metric, xf_str unit, xf_str value) {
  switch (metric.fact) {
    case XF_NCU_COUNTER: read_counter(launch, metric.counter, unit, value); break;
    case XF_NCU_GRID: read_dimensions(value, launch->grid, &launch->blocks); break;
    case XF_NCU_BLOCK: read_dimensions(value, launch->block, &launch->threads); break;
    case XF_NCU_REGISTERS: launch->registers = read_size(value); break;
    case XF_NCU_CC: {
      double version = read_number(value, false).value;
      if (version >= 1 && version < 30) launch->cc = (int)lround(10 * version);
      break;
    }
    case XF_NCU_NOTHING: break;
  }
}
