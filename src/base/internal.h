/* What arena.c, task.c and parallel.c share. Nothing outside src/base includes this. */
#ifndef XF_BASE_INTERNAL_H
#define XF_BASE_INTERNAL_H

#include <pthread.h>
#include <setjmp.h>
#include <stdatomic.h>

#include "base/task.h"

/* One for each tree of arenas. */
typedef struct {
  xplanefix_options options;
  atomic_uint_fast64_t held_bytes;
  atomic_int spare_threads;
  pthread_mutex_t callback_lock;
  uint64_t done_bytes, expected_bytes; /* under the lock */
} xf_arena_tree;

/* One for the root, and one for each thread of an xf_parallel. */
typedef struct xf_task {
  xf_arena_tree *tree;
  struct xf_task *parent;
  bool has_ended;
  jmp_buf *guard;
  xplanefix_error error;
} xf_task;

/* The task that now answers for the arena: a thread's task hands its arenas on to its parent when it ends. */
xf_task *xf_task_of(const xf_arena *arena);
/* A child with a task of its own, for another thread. */
xf_arena *xf_arena_for_thread(xf_arena *parent);
xplanefix_options xf_options_with_defaults(const xplanefix_options *given);

#endif
