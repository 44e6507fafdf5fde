/* A saved JSON report, to every output. */
#include "harness.h"

void fuzz(xf_arena *arena, xf_str input) {
  render_some(arena, report_of(arena, run_of(arena, NULL, input)), input);
}
