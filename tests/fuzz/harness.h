/* What the fuzz targets share. They run in the root of the repository, where they find testdata/. */
#ifndef XF_FUZZ_HARNESS_H
#define XF_FUZZ_HARNESS_H

#include "base/buffer.h"
#include "base/vec.h"

/* Each target defines this. It runs under a guard, and its arena goes after each input. */
void fuzz(xf_arena *arena, xf_str input);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A finding, unless it holds. */
#define EXPECT(condition) ((condition) ? (void)0 : broken_promise(__FILE__, __LINE__, #condition))
_Noreturn void broken_promise(const char *file, int line, const char *condition);

/* Limits that keep a bomb cheap. */
xplanefix_options tight_options(void);

/* Whether the call succeeded. If not, it must have said why. */
bool succeeded(xplanefix_status status, const xplanefix_error *error);

/* Each of these lives as long as the arena. NULL if the input was refused. */
xplanefix_run *run_of(xf_arena *arena, const xplanefix_options *options, xf_str bytes);
xplanefix_report *report_of(xf_arena *arena, xplanefix_run *run);

/* The JSON report, which must load again. Returns what loaded, or NULL without a report. */
xplanefix_report *save_and_load(xf_arena *arena, const xplanefix_report *report);
void build_op_stats(xplanefix_run *run);
/* A part of text, JSON, CSV, HTML, roofline, explain, diff and check. The input's hash picks which, and with
 * which options, since all of them would take most of the time. */
void render_some(xf_arena *arena, const xplanefix_report *report, xf_str input);

xf_str read_fixture(xf_arena *arena, const char *path);
/* An empty folder, which is removed with the arena. */
const char *scratch_folder(xf_arena *arena);
/* Returns the path. */
const char *write_file(xf_arena *arena, const char *folder, const char *name, xf_str bytes);

#endif
