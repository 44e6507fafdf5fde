#include "base/json.h"

#include <errno.h>

static void delete_tree(void *tree) { cJSON_Delete(tree); }

const cJSON *xf_json_parse(xf_arena *arena, xf_str text) {
  if (!text.size) return NULL;
  const char *end = NULL;
  errno = 0;
  cJSON *tree = cJSON_ParseWithLengthOpts(text.data, text.size, &end, false);
  /* cJSON gives NULL for both, and a config that went unread for lack of memory would change a verdict. */
  if (!tree && errno == ENOMEM) xf_out_of_memory(arena);
  if (!tree) return NULL;
  xf_defer(arena, delete_tree, tree);
  return xf_str_trim((xf_str){end, (size_t)(text.data + text.size - end)}).size ? NULL : tree;
}

const cJSON *xf_json_get(const cJSON *object, const char *key) {
  return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

const char *xf_json_string(const cJSON *object, const char *key) {
  const cJSON *item = xf_json_get(object, key);
  return cJSON_IsString(item) ? item->valuestring : NULL;
}

int64_t xf_json_int(const cJSON *item, int64_t fallback) {
  if (cJSON_IsNumber(item)) {
    double value = item->valuedouble;
    bool fits = value >= -0x1p63 && value < 0x1p63;
    return fits && (double)(int64_t)value == value ? (int64_t)value : fallback;
  }
  if (!cJSON_IsString(item)) return fallback;
  bool is_negative = item->valuestring[0] == '-';
  uint64_t size;
  if (!xf_str_to_uint(xf_str_of(item->valuestring + is_negative), &size) || size > INT64_MAX) return fallback;
  return is_negative ? -(int64_t)size : (int64_t)size;
}

static uint32_t code_point(const char *text, size_t length) {
  uint32_t point = (unsigned char)text[0] & (length == 1 ? 0x7fu : 0x7fu >> length);
  for (size_t i = 1; i < length; i++) point = point << 6 | (text[i] & 0x3f);
  return point;
}

/* Controls, what could end a script element, and what breaks or reorders a line. */
static bool needs_escape(uint32_t point) {
  return point < 0x20 || point == '<' || (point >= 0x7f && point <= 0x9f) ||
         (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
}

static bool is_plain(char c) { return c >= ' ' && c < 0x7f && c != '"' && c != '\\' && c != '<'; }

/* Writes the character that `rest` starts with, and gives its length. */
static size_t put_character(xf_buffer *out, xf_str rest) {
  size_t length = xf_utf8_length(rest);
  uint32_t point = length ? code_point(rest.data, length) : 0xfffd;
  if (!length || needs_escape(point)) {
    char escape[] = "\\u0000";
    for (int i = 0; i < 4; i++) escape[5 - i] = "0123456789abcdef"[point >> (4 * i) & 0xf];
    xf_put(out, escape);
  } else {
    if (length == 1) xf_put_char(out, '\\');
    xf_put_bytes(out, rest.data, length);
  }
  return length ? length : 1;
}

void xf_put_json_string(xf_buffer *out, const char *text) {
  if (!text) {
    xf_put(out, "null");
    return;
  }
  const char *end = text + strlen(text);
  xf_put_char(out, '"');
  while (text < end) {
    size_t plain = 0;
    while (is_plain(text[plain])) plain++;
    xf_put_bytes(out, text, plain);
    text += plain;
    if (text < end) text += put_character(out, (xf_str){text, (size_t)(end - text)});
  }
  xf_put_char(out, '"');
}
