#include "gpu/launch.h"

#include "base/testing.h"

static xf_launch parse(const char *details) { return xf_launch_parse(xf_str_of(details)); }

static void reads_every_collector(void **state) {
  (void)state;
  xf_launch launch =
      parse("regs:168 static_shared:16 dynamic_shared:4096 grid:2,3,4 block:128,2,1 occ_pct:12.5");
  assert_int_equal(xf_launch_blocks(&launch), 24);
  assert_int_equal(xf_launch_threads(&launch), 256);
  assert_int_equal(launch.registers, 168);
  assert_int_equal(launch.static_shared, 16);
  assert_int_equal(launch.dynamic_shared, 4096);
  assert_true(launch.occupancy_percent == 12.5);
  launch = parse("regs:32\nshm:512 private_mem:8 grid:7 block:64,1,1");
  assert_int_equal(launch.static_shared, 512);
  assert_int_equal(xf_launch_blocks(&launch), 7);
}

static void makes_nothing_up(void **state) {
  (void)state;
  xf_launch launch = parse("regs:-1 grid:x,,99999999999 block occ_pct:nan :");
  assert_int_equal(launch.registers, 0);
  assert_int_equal(xf_launch_blocks(&launch), 1);
  assert_true(launch.occupancy_percent == 0);
  launch = parse("grid:4294967295,4294967295,4294967295");
  assert_true(xf_launch_blocks(&launch) < 0);
}

XF_TEST_MAIN(XF_TEST(reads_every_collector), XF_TEST(makes_nothing_up))
