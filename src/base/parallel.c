#include "base/parallel.h"

#include "base/internal.h"

/* The default differs between C libraries, and is too small in some. */
enum { STACK_SIZE = 8 << 20 };

typedef struct worker {
  struct team *team;
  xf_arena *arena;
  pthread_t thread;
  size_t index; /* of its present job */
  bool failed;
} worker;

typedef struct team {
  xf_arena *arena;
  xf_indexed_job *job;
  void *data;
  size_t count;
  atomic_size_t next;
  atomic_bool stopped;
  atomic_int *spare_threads;
  worker *workers; /* the first is the calling thread */
  size_t started, most;
} team;

static bool claim_job(worker *self) {
  if (atomic_load(&self->team->stopped)) return false;
  self->index = atomic_fetch_add(&self->team->next, 1);
  return self->index < self->team->count;
}

static bool claim_thread(atomic_int *spare) {
  int count = atomic_load(spare);
  while (count > 0) {
    if (atomic_compare_exchange_weak(spare, &count, count - 1)) return true;
  }
  return false;
}

static void *thread_main(void *self);

/* Looks for free threads before every job, since an outer xf_parallel may have let some go by now. */
static void recruit(team *all) {
  while (all->started < all->most && atomic_load(&all->next) < all->count &&
         claim_thread(all->spare_threads)) {
    worker *next = &all->workers[all->started];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    bool runs = pthread_create(&next->thread, &attributes, thread_main, next) == 0;
    pthread_attr_destroy(&attributes);
    if (runs) {
      all->started++;
    } else {
      atomic_fetch_add(all->spare_threads, 1);
      all->most = all->started;
    }
  }
}

static bool run_jobs(xf_arena *arena, void *data) {
  worker *self = data;
  while (claim_job(self)) {
    if (self == self->team->workers) recruit(self->team);
    if (!self->team->job(arena, self->team->data, self->index)) return false;
  }
  return true;
}

static void work(worker *self) {
  self->failed = !xf_guard(self->arena, run_jobs, self);
  if (self->failed) atomic_store(&self->team->stopped, true);
  atomic_fetch_add(self->team->spare_threads, 1);
}

static void *thread_main(void *self) {
  work(self);
  return NULL;
}

/* Ends the workers' tasks, and passes on the error of the lowest job. */
static bool dismiss(team *all, size_t hired) {
  const worker *first = NULL;
  const xplanefix_error *error = NULL;
  for (worker *each = all->workers; each < all->workers + hired; each++) {
    if (each->failed && (!first || each->index < first->index)) {
      first = each;
      error = xf_error(each->arena);
    }
    xf_task_of(each->arena)->has_ended = true;
  }
  if (!error) return true;
  if (error->status >= XPLANEFIX_ERROR_MEMORY) xf_unwind(all->arena, error->status, "%s", error->message);
  return xf_fail(all->arena, error->status, "%s", error->message);
}

static bool run_in_turn(xf_arena *arena, size_t count, xf_indexed_job *job, void *data) {
  for (size_t i = 0; i < count; i++) {
    if (!job(arena, data, i)) return false;
  }
  return true;
}

bool xf_parallel(xf_arena *arena, size_t count, xf_indexed_job *job, void *data) {
  xf_arena_tree *tree = xf_task_of(arena)->tree;
  size_t hired = count < tree->options.threads ? count : tree->options.threads;
  if (hired <= 1) return run_in_turn(arena, count, job, data);

  team all = {arena, job, data, count, .spare_threads = &tree->spare_threads, .started = 1, .most = hired};
  all.workers = XF_NEW_ARRAY(arena, worker, hired);
  for (size_t i = 0; i < hired; i++) all.workers[i] = (worker){&all, xf_arena_for_thread(arena)};
  work(all.workers);
  for (size_t i = 1; i < all.started; i++) pthread_join(all.workers[i].thread, NULL);
  /* This thread lent its place out while it waited. */
  atomic_fetch_sub(all.spare_threads, 1);
  return dismiss(&all, hired);
}
