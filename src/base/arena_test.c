#include "base/buffer.h"
#include "base/parallel.h"
#include "base/testing.h"

static void count_call(void *calls) { ++*(int *)calls; }

static bool allocate_for_ever(xf_arena *arena, void *calls) {
  xf_defer(xf_arena_child(arena), count_call, calls);
  for (;;) xf_alloc(arena, 100, 1);
  return true;
}

static void the_memory_limit_unwinds_and_nothing_leaks(void **state) {
  (void)state;
  xf_arena *arena = xf_arena_root(&(xplanefix_options){sizeof(xplanefix_options), .max_memory = 1 << 20});
  int calls = 0;
  assert_false(xf_guard(arena, allocate_for_ever, &calls));
  assert_int_equal(xf_error(arena)->status, XPLANEFIX_ERROR_LIMIT);
  assert_contains(xf_error(arena)->message, "--max-memory");
  xf_arena_free(arena);
  assert_int_equal(calls, 1);
}

static bool overflow_a_size(xf_arena *arena, void *unused) {
  (void)unused;
  xf_alloc(arena, SIZE_MAX / 2, 4);
  return true;
}

static void a_size_that_overflows_is_out_of_memory(void **state) {
  assert_false(xf_guard(*state, overflow_a_size, NULL));
  assert_int_equal(xf_error(*state)->status, XPLANEFIX_ERROR_MEMORY);
}

static bool fill_and_free_children(xf_arena *arena, void *unused) {
  (void)unused;
  for (int i = 0; i < 100; i++) {
    xf_buffer text = {xf_arena_child(arena)};
    for (int j = 0; j < 10000; j++) xf_put(&text, "0123456789");
    assert_int_equal(strlen(text.data), 100000);
    xf_arena_free(text.arena);
  }
  return true;
}

static void freed_memory_no_longer_counts(void **state) {
  (void)state;
  xf_arena *arena = xf_arena_root(&(xplanefix_options){sizeof(xplanefix_options), .max_memory = 1 << 20});
  assert_true(xf_guard(arena, fill_and_free_children, NULL));
  xf_arena_free(arena);
}

enum { JOBS = 40 };

static bool name_inner(xf_arena *arena, void *names, size_t index) {
  ((const char **)names)[index] = xf_format(arena, "job %zu", index);
  return true;
}

static bool name_outer(xf_arena *arena, void *names, size_t index) {
  return xf_parallel(arena, JOBS, name_inner, (const char **)names + index * JOBS);
}

static bool fail_from_seven(xf_arena *arena, void *unused, size_t index) {
  (void)unused;
  return index < 7 || xf_fail(arena, XPLANEFIX_ERROR_INPUT, "job %zu", index);
}

static void threads_change_neither_results_nor_errors(void **state) {
  const char **names = XF_NEW_ARRAY(*state, const char *, JOBS *JOBS);
  for (uint32_t threads = 1; threads <= 8; threads *= 2) {
    xf_arena *arena = xf_arena_root(&(xplanefix_options){sizeof(xplanefix_options), .threads = threads});
    assert_true(xf_parallel(arena, JOBS, name_outer, names));
    for (int i = 0; i < JOBS * JOBS; i++) assert_string_equal(names[i], xf_format(arena, "job %d", i % JOBS));
    assert_false(xf_parallel(arena, JOBS, fail_from_seven, NULL));
    assert_string_equal(xf_error(arena)->message, "job 7");
    xf_arena_free(arena);
  }
}

XF_TEST_MAIN(XF_TEST(the_memory_limit_unwinds_and_nothing_leaks),
             XF_TEST(a_size_that_overflows_is_out_of_memory), XF_TEST(freed_memory_no_longer_counts),
             XF_TEST(threads_change_neither_results_nor_errors))
