/* An XSpace, the whole way to every output. */
#include "harness.h"

void fuzz(xf_arena *arena, xf_str input) {
  xplanefix_run *run = run_of(arena, NULL, input);
  xplanefix_error error;
  /* With a second host, every sum can overflow. */
  if (run && input.size % 4 == 0)
    succeeded(xplanefix_run_add(run, "twin", input.data, input.size, &error), &error);
  const xplanefix_report *report = report_of(arena, run);
  if (!report) return;
  build_op_stats(run);
  render_some(arena, report, input);
  if (input.size % 4 == 1)
    succeeded(
        xplanefix_run_annotate(run, xf_format(arena, "%s/copy.xplane.pb", scratch_folder(arena)), &error),
        &error);
}
