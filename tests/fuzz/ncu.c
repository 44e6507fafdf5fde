/* An export of Nsight Compute, as evidence on a profile. */
#include "gpu/ncu.h"

#include "harness.h"

void fuzz(xf_arena *arena, xf_str input) {
  xf_ncu_launches launches;
  if (!xf_ncu_parse(arena, "ncu.csv", input, &launches)) return;
  xplanefix_options options = tight_options();
  options.ncu = write_file(arena, scratch_folder(arena), "ncu.csv", input);
  xf_str profile = read_fixture(arena, "testdata/h100-bf16-matmul/h100.xplane.pb");
  EXPECT(save_and_load(arena, report_of(arena, run_of(arena, &options, profile))));
}
