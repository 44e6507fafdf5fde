#include "base/map.h"

#include "base/testing.h"

static void maps_keep_what_they_are_given(void **state) {
  xf_map by_text = {0};
  xf_int_map by_number = {0};
  for (size_t i = 0; i < 5000; i++) {
    *xf_map_slot(*state, &by_text, xf_str_of(xf_format(*state, "key %zu", i))) = i;
    *xf_int_map_slot(*state, &by_number, (uint64_t)i << 32) = i;
  }
  assert_int_equal(xf_map_get(&by_text, xf_str_of("key 4321")), 4321);
  assert_int_equal(xf_map_get(&by_text, xf_str_of("key 5000")), XF_NONE);
  assert_int_equal(xf_int_map_get(&by_number, 0), 0);
  assert_int_equal(xf_int_map_get(&by_number, UINT64_C(77) << 32), 77);
  assert_int_equal(xf_int_map_get(&by_number, UINT64_MAX), XF_NONE);
  assert_ptr_equal(xf_intern(*state, &by_text, xf_str_of("key 1")),
                   xf_intern(*state, &by_text, xf_str_of("key 1")));
}

static int by_tens(const void *a, const void *b) {
  return XF_COMPARE(*(const int *)a / 10, *(const int *)b / 10);
}

static void sorting_keeps_equal_items_in_order(void **state) {
  XF_VEC(int) numbers = {0};
  for (int units = 0; units < 10; units++) {
    for (int tens = 999; tens >= 0; tens--) *XF_PUSH(*state, numbers) = tens * 10 + units;
  }
  XF_SORT(*state, numbers, by_tens);
  XF_EACH (number, numbers) assert_int_equal(*number, number - numbers.items);
}

XF_TEST_MAIN(XF_TEST(maps_keep_what_they_are_given), XF_TEST(sorting_keeps_equal_items_in_order))
