#include "gpu/ncu.h"

#include "base/buffer.h"
#include "gpu/names/symbol.h"
#include "gpu/ncu/export.h"

xf_ncu_launch *xf_ncu_add_launch(xf_ncu_export *out, xf_str name) {
  xf_ncu_launch *launch = XF_PUSH(out->arena, out->launches);
  launch->name = xf_intern(out->arena, &out->names, name);
  return launch;
}

/* Windows tools save UTF-16. All that we read is ASCII, so any other character becomes a no-break space.
 */
static xf_str to_bytes(xf_arena *arena, xf_str text) {
  xf_take(&text, "\xef\xbb\xbf");
  bool is_little_endian = xf_take(&text, "\xff\xfe");
  if (!is_little_endian && !xf_take(&text, "\xfe\xff")) return text;
  size_t size = text.size / 2;
  char *bytes = xf_alloc(arena, size + 1, 1);
  for (size_t i = 0; i < size; i++) {
    char low = text.data[2 * i + !is_little_endian], high = text.data[2 * i + is_little_endian];
    bytes[i] = (char)(high ? '\xa0' : low);
  }
  return (xf_str){bytes, size};
}

/* A no-break space, in UTF-8 or Latin-1, is what a space becomes in a table that went through a web page. */
static xf_str with_plain_spaces(xf_arena *arena, xf_str text) {
  if (!text.size || !memchr(text.data, 0xa0, text.size)) return text;
  char *bytes = xf_alloc(arena, text.size + 1, 1);
  size_t size = 0;
  for (size_t i = 0; i < text.size; i++) {
    unsigned char c = (unsigned char)text.data[i], before = size ? (unsigned char)bytes[size - 1] : 0;
    bool is_space = c == 0xa0 && (before == 0xc2 || before < 0x80);
    size -= is_space && before == 0xc2;
    bytes[size++] = (char)(is_space ? ' ' : c);
  }
  return (xf_str){bytes, size};
}

bool xf_ncu_parse(xf_arena *arena, const char *path, xf_str bytes, xf_ncu_launches *launches) {
  if (xf_glob("PK\x03\x04*", bytes))
    return xf_fail(arena, XPLANEFIX_ERROR_INPUT, "%s: this is a workbook or an archive; save it as CSV",
                   path);
  xf_str text = with_plain_spaces(arena, to_bytes(arena, bytes));
  xf_ncu_export out = {arena};
  xf_ncu_read_csv(&out, text);
  if (!out.launches.count) xf_ncu_read_printed(&out, text);
  *launches = out.launches;
  return out.launches.count ||
         xf_fail(
             arena, XPLANEFIX_ERROR_INPUT,
             "%s: it holds no kernel launch as Nsight Compute exports them, under a \"Kernel Name\" column; "
             "`ncu --import REPORT.ncu-rep --csv --page raw` writes such a file",
             path);
}

/* "(int)4" is Nsight Compute's "4", and "(bool)1" its "true". A cast follows `<` or a comma. */
static void skip_cast(xf_str *rest) {
  xf_str ahead = *rest;
  xf_take(&ahead, " ");
  if (!xf_take(&ahead, "(")) return;
  size_t size = 0;
  while (size < ahead.size && !strchr("()<,", ahead.data[size])) size++;
  ahead = (xf_str){ahead.data + size, ahead.size - size};
  if (xf_take(&ahead, ")") && xf_glob_any(XF_ANY_OF("#*", "-#*"), ahead)) *rest = ahead;
}

static void put_word(xf_buffer *key, xf_str word) {
  if (xf_glob_any(XF_ANY_OF("const", "void", "instance", "anonymous", "namespace", "unnamed"), word)) return;
  if (xf_str_is(word, "true")) word = xf_str_of("1");
  if (xf_str_is(word, "false")) word = xf_str_of("0");
  if (xf_glob_any(XF_ANY_OF("#u", "#l", "#ul", "#ll", "#ull"), word))
    while (word.data[word.size - 1] > '9') word.size--;
  xf_put_char(key, ' ');
  xf_put_bytes(key, word.data, word.size);
}

static void put_template_arguments(xf_buffer *key, xf_str rest) {
  if (!xf_glob("<*", rest)) return;
  ptrdiff_t depth = 0;
  do {
    char c = *rest.data;
    if (xf_take(&rest, "<unnamed>") || xf_take(&rest, "unnamed>")) continue;
    xf_str ahead = {rest.data, 1};
    if (xf_next_identifier(&ahead, false).size) {
      xf_str word = xf_next_identifier(&rest, false);
      if (!xf_take(&rest, "::")) put_word(key, word);
      continue;
    }
    rest = (xf_str){rest.data + 1, rest.size - 1};
    depth += (c == '<') - (c == '>');
    if (c == '-') xf_put_char(key, c);
    if (c == '<' || c == ',') skip_cast(&rest);
  } while (rest.size && depth > 0);
}

const char *xf_ncu_name_key(xf_arena *arena, const char *name) {
  xf_symbol symbol = xf_symbol_parse(xf_str_of(name));
  bool is_cxx = !symbol.is_mangled && xf_glob_any(XF_ANY_OF("<*", "(*"), symbol.arguments);
  if (!is_cxx || !symbol.base.size) return name;
  xf_buffer key = {arena};
  xf_put_bytes(&key, symbol.base.data, symbol.base.size);
  put_template_arguments(&key, symbol.arguments);
  return xf_buffer_text(&key);
}
