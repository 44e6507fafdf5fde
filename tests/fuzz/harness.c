#include "harness.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/map.h"
#include "base/source.h"
#include "base/wire.h"

void broken_promise(const char *file, int line, const char *condition) {
  fprintf(stderr, "%s:%d: expected %s\n", file, line, condition);
  abort();
}

xplanefix_options tight_options(void) {
  return (xplanefix_options){sizeof(xplanefix_options), .max_input_size = 1 << 20, .max_count = 10000};
}

static bool run_target(xf_arena *arena, void *input) {
  fuzz(arena, *(xf_str *)input);
  return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  xplanefix_options options = tight_options();
  xf_arena *arena = xf_arena_root(&options);
  xf_str input = {size ? (const char *)data : "", size};
  EXPECT(xf_guard(arena, run_target, &input) || xf_error(arena)->status == XPLANEFIX_ERROR_LIMIT);
  xf_arena_free(arena);
  return 0;
}

bool succeeded(xplanefix_status status, const xplanefix_error *error) {
  if (status == XPLANEFIX_OK) return true;
  EXPECT(error->status == status && error->message[0]);
  /* No small input has a right to all memory. */
  EXPECT(status != XPLANEFIX_ERROR_MEMORY);
  EXPECT(status != XPLANEFIX_ERROR_LIMIT || xf_contains(error->message, "--max-"));
  return false;
}

static void free_run(void *run) { xplanefix_run_free(run); }
static void free_report(void *report) { xplanefix_report_free(report); }
static void free_bytes(void *bytes) { xplanefix_bytes_free(bytes); }

xplanefix_run *run_of(xf_arena *arena, const xplanefix_options *options, xf_str bytes) {
  xplanefix_options tight = tight_options();
  xplanefix_run *run;
  xplanefix_error error;
  EXPECT(!xplanefix_run_new(options ? options : &tight, &run, &error));
  xf_defer(arena, free_run, run);
  return succeeded(xplanefix_run_add(run, "host", bytes.data, bytes.size, &error), &error) ? run : NULL;
}

xplanefix_report *report_of(xf_arena *arena, xplanefix_run *run) {
  if (!run) return NULL;
  xplanefix_report *report;
  xplanefix_error error;
  EXPECT(!xplanefix_report_new(NULL, &report, &error));
  xf_defer(arena, free_report, report);
  return succeeded(xplanefix_report_add(report, run, &error), &error) ? report : NULL;
}

xplanefix_report *save_and_load(xf_arena *arena, const xplanefix_report *report) {
  if (!report) return NULL;
  xplanefix_bytes *json = XF_NEW(arena, xplanefix_bytes);
  xf_defer(arena, free_bytes, json);
  EXPECT(!xplanefix_report_render(report, &(xplanefix_view){sizeof(xplanefix_view), XPLANEFIX_JSON}, json,
                                  NULL));
  xplanefix_options roomy = {sizeof roomy};
  xplanefix_report *loaded = report_of(arena, run_of(arena, &roomy, (xf_str){json->data, json->size}));
  EXPECT(loaded);
  return loaded;
}

void build_op_stats(xplanefix_run *run) {
  xplanefix_bytes out;
  xplanefix_error error;
  if (!succeeded(xplanefix_run_op_stats(run, NULL, &out, &error), &error)) return;
  xf_wire wire = xf_wire_of((xf_str){out.data, out.size});
  for (xf_field field; xf_wire_next(&wire, &field);) continue;
  EXPECT(!wire.damaged);
  xplanefix_bytes_free(&out);
}

typedef struct {
  xplanefix_view view;
  xplanefix_bytes out;
  xplanefix_error error;
} rendering;

static const xplanefix_view *as(rendering *self, xplanefix_format format) {
  self->view.format = format;
  return &self->view;
}

/* Whatever the input held, output holds no zero and cannot command a terminal. */
static void expect_safe(rendering *self, xplanefix_status status) {
  if (!succeeded(status, &self->error)) return;
  const xplanefix_bytes *out = &self->out;
  EXPECT(out->data && strlen(out->data) == out->size && !memchr(out->data, '\033', out->size));
  xplanefix_bytes_free(&self->out);
}

static void render_comparisons(const xplanefix_report *report, const xplanefix_report *other,
                               xplanefix_format format) {
  static const char *const RULES[] = {"min-tensor-core-share=50", "require=bf16:*dot*", "forbid=f32",
                                      "forbid-finding=misaligned"};
  rendering r = {{sizeof r.view}};
  int passed;
  expect_safe(&r, xplanefix_report_diff(report, other, as(&r, format), &r.out, &r.error));
  expect_safe(&r, xplanefix_report_check(report, RULES, XF_COUNT(RULES), other, as(&r, format), &passed,
                                         &r.out, &r.error));
}

/* Another build of a program in the seeds, so that a diff has something to tell. */
static const xplanefix_report *fixed_report(void) {
  static xf_arena *forever;
  static xplanefix_report *report;
  if (!forever) {
    forever = xf_arena_root(NULL);
    xf_str bytes = read_fixture(forever, "testdata/fp8-model-bf16/h100.xplane.pb");
    report = report_of(forever, run_of(forever, NULL, bytes));
  }
  return report;
}

/* Takes one of `count` ways, and leaves the rest of the choice for later ones. */
static unsigned pick(uint64_t *choice, unsigned count) {
  unsigned way = *choice % count;
  *choice /= count;
  return way;
}

static void render_tables(const xplanefix_report *report, xplanefix_format format, uint64_t choice) {
  static const char *const GROUPINGS[] = {NULL, "scope", "source", "module"};
  rendering r = {{sizeof r.view}};
  r.view.by = GROUPINGS[pick(&choice, XF_COUNT(GROUPINGS))];
  r.view.width = pick(&choice, 3) * 60;
  r.view.module = pick(&choice, 5) ? NULL : "jit_";
  r.view.host = pick(&choice, 5) ? NULL : "h*";
  expect_safe(&r, xplanefix_report_render(report, as(&r, format), &r.out, &r.error));
}

void render_some(xf_arena *arena, const xplanefix_report *report, xf_str input) {
  if (!report) return;
  uint64_t choice = xf_hash(input);
  rendering r = {{sizeof r.view}};
  xplanefix_format plot = pick(&choice, 2) ? XPLANEFIX_HTML : XPLANEFIX_SVG;
  xplanefix_format answer = pick(&choice, 2) ? XPLANEFIX_JSON : XPLANEFIX_TEXT;
  switch (pick(&choice, 4)) {
    case 0:
      render_tables(report, XPLANEFIX_TEXT, choice);
      render_tables(report, XPLANEFIX_CSV, choice);
      expect_safe(&r, xplanefix_report_explain(report, "*", NULL, &r.out, &r.error));
      break;
    case 1:
      render_tables(report, XPLANEFIX_HTML, choice);
      expect_safe(&r, xplanefix_report_roofline(report, NULL, 0, as(&r, plot), &r.out, &r.error));
      break;
    case 2: render_comparisons(report, save_and_load(arena, report), answer); break;
    default:
      render_comparisons(report, fixed_report(), answer);
      render_comparisons(fixed_report(), report, answer);
  }
}

xf_str read_fixture(xf_arena *arena, const char *path) {
  xf_str bytes;
  EXPECT(xf_read_file(arena, path, &bytes));
  return bytes;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)kind, (void)place;
  return remove(path);
}

static void remove_tree(void *path) { EXPECT(!nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS)); }

const char *scratch_folder(xf_arena *arena) {
  const char *parent = getenv("TMPDIR");
  char *path = xf_format(arena, "%s/xplane-fix-fuzz-XXXXXX", xf_is_empty(parent) ? "/tmp" : parent);
  EXPECT(mkdtemp(path));
  xf_defer(arena, remove_tree, path);
  return path;
}

const char *write_file(xf_arena *arena, const char *folder, const char *name, xf_str bytes) {
  const char *path = xf_format(arena, "%s/%s", folder, name);
  FILE *file = fopen(path, "wb");
  EXPECT(file);
  EXPECT(fwrite(bytes.data, 1, bytes.size, file) == bytes.size);
  EXPECT(!fclose(file));
  return path;
}
