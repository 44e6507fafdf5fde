#include "store/fingerprint.h"

#include "base/testing.h"

static const char *print_of(xf_arena *arena, const char *bytes, size_t size) {
  xf_source source = xf_source_of_memory("bytes", (xf_str){bytes, size});
  return xf_fingerprint(arena, &source);
}

static void the_stored_form_is_the_size_and_the_hash(void **state) {
  assert_string_equal(print_of(*state, "123456789", 9), "9:72dcb18b67a17dff");
  assert_string_equal(print_of(*state, "", 0), "0:0000000000000000");
}

static bool notices(xf_arena *arena, size_t size, size_t changed) {
  char *bytes = xf_alloc(arena, size, 1);
  const char *before = print_of(arena, bytes, size);
  bytes[changed] = 1;
  return !xf_equal(before, print_of(arena, bytes, size));
}

static void a_small_file_counts_whole_and_a_large_one_to_its_last_byte(void **state) {
  enum { WHOLE = 16 << 20 };
  assert_true(notices(*state, WHOLE - 7, WHOLE - 65536));
  assert_true(notices(*state, WHOLE - 7, WHOLE - 8));
  assert_true(notices(*state, WHOLE + 1, WHOLE));
  assert_true(notices(*state, 2 * WHOLE + 77, 0));
  assert_true(notices(*state, 2 * WHOLE + 77, 2 * WHOLE + 76));
}

XF_TEST_MAIN(XF_TEST(the_stored_form_is_the_size_and_the_hash),
             XF_TEST(a_small_file_counts_whole_and_a_large_one_to_its_last_byte))
