/* An op may launch several kernels in one execution, and one kernel several times, so launches are not
 * executions. Each GPU is counted alone. */
#include "analysis/programs.h"
#include "analysis/stages.h"

/* The launches of one op on one GPU. A kernel here is one name with one launch size. */
typedef struct {
  size_t op;
  int64_t kernels, launches, fewest, most, starts;
  int64_t scopes; /* of the kernel that had the most */
  int64_t launches_of_longest, longest_ps;
  bool has_unsure_scopes;
} tally;

typedef struct {
  const xf_site *site;
  size_t tally;
  xf_totals totals;
} launches;

typedef struct {
  xf_arena *arena;
  XF_VEC(tally) tallies;
  XF_VEC(launches) kernels;
  xf_int_map tally_index;
  xf_map kernel_index;
  xf_int_map runs_of_computation;
} counter;

static size_t tally_of(counter *self, size_t op) {
  size_t *index = xf_int_map_slot(self->arena, &self->tally_index, op);
  if (*index == XF_NONE) {
    *index = self->tallies.count;
    *XF_PUSH(self->arena, self->tallies) = (tally){op, .fewest = INT64_MAX};
  }
  return *index;
}

/* One kernel can be several works: in a graph and outside it, or joined in different ways. */
static void add_work(counter *self, const xf_work *work) {
  const xf_launch *launch = &work->site->launch;
  uint64_t key[] = {work->kernel, launch->grid[0], launch->grid[1], launch->grid[2],
                    (uint64_t)xf_launch_threads(launch)};
  size_t op = tally_of(self, work->op);
  size_t *index = xf_map_slot(self->arena, &self->kernel_index, XF_KEY(key));
  tally *sum = &self->tallies.items[op];
  sum->has_unsure_scopes |= work->attribution != XF_ATTRIBUTION_ANNOTATION || !work->site->scopes ||
                            work->site->lines > 1 || *index != XF_NONE;
  sum->scopes = XF_MAX(sum->scopes, work->site->scopes);
  if (work->attribution == XF_ATTRIBUTION_ANNOTATION) sum->starts += work->site->starts;
  if (*index == XF_NONE) {
    *index = self->kernels.count;
    *XF_PUSH(self->arena, self->kernels) = (launches){work->site, op};
  }
  xf_totals_merge(&self->kernels.items[*index].totals, &work->totals);
}

static void add_kernel(tally *sum, const xf_totals *totals) {
  sum->kernels++;
  sum->launches += totals->count;
  sum->fewest = XF_MIN(sum->fewest, totals->count);
  sum->most = XF_MAX(sum->most, totals->count);
  if (totals->time_ps < sum->longest_ps) return;
  sum->longest_ps = totals->time_ps;
  sum->launches_of_longest = totals->count;
}

static bool launches_once(const xf_op_facts *facts, const tally *sum) {
  return facts->matrix && sum->kernels == 1 &&
         (facts->matrix->launches == XF_LAUNCHES_OWN || facts->matrix->launches == XF_LAUNCHES_NAMED);
}

/* All instructions of a computation run equally often, and a generated kernel is launched once each time. */
static void note_computation_runs(counter *self, const xf_op_facts *facts, const tally *sum) {
  if (!launches_once(facts, sum)) return;
  size_t *runs =
      xf_int_map_slot(self->arena, &self->runs_of_computation, (uintptr_t)facts->instruction->parent);
  if (*runs == XF_NONE || *runs < (size_t)sum->launches) *runs = (size_t)sum->launches;
}

/* Under XLA shapes are fixed, so every execution launches the same kernels. The trace's edges and lost events
 * make their counts differ a little, and a kernel that is launched repeatedly makes them differ a lot. */
static int64_t compiled_executions(const counter *self, const xf_op_facts *facts, const tally *sum,
                                   bool *is_sure) {
  int64_t count = sum->launches_of_longest < 2 * sum->fewest ? sum->launches_of_longest : sum->fewest;
  size_t runs = facts->instruction
                    ? xf_int_map_get(&self->runs_of_computation, (uintptr_t)facts->instruction->parent)
                    : XF_NONE;
  if (runs == XF_NONE) {
    /* cuBLAS launches its product once. cuDNN may launch one for each group or slice of the batch. */
    *is_sure = facts->matrix && sum->most == sum->fewest &&
               (facts->matrix->backend == XF_BACKEND_CUBLAS || sum->starts >= count);
    return XF_MAX(count, XF_MIN(sum->starts, sum->most));
  }
  if (sum->launches_of_longest >= (int64_t)runs && count <= (int64_t)runs) count = (int64_t)runs;
  int64_t repeats = XF_MAX(count / (int64_t)runs, 1);
  count = xf_div_up(count, repeats);
  *is_sure = sum->most % count == 0 && sum->fewest % count == 0;
  return count;
}

static int64_t executions(const counter *self, const xf_op *op, const xf_op_facts *facts, const tally *sum,
                          bool *is_sure) {
  *is_sure = true;
  if (launches_once(facts, sum)) return sum->launches;
  if (op->hlo_op)
    return sum->has_unsure_scopes ? compiled_executions(self, facts, sum, is_sure) : sum->scopes;
  /* A TensorFlow op may change its shapes, and so its kernels, from one execution to the next. */
  int64_t count = XF_MAX(sum->fewest, sum->starts);
  *is_sure = sum->most == count && sum->fewest == count;
  return count;
}

static void add_executions(xf_op *op, size_t host, int64_t count) {
  op->executions += count;
  size_t low = 0, high = op->by_host.count - 1;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (op->by_host.items[middle].host < host) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  op->by_host.items[low].count += count;
}

static void count_gpu(xf_arena *arena, xf_analysis *analysis, const xf_gpu_analysis *gpu, size_t host) {
  counter self = {xf_arena_child(arena)};
  XF_EACH (work, gpu->work) {
    if (work->kernel != XF_NONE && work->op != XF_NONE) add_work(&self, work);
  }
  XF_EACH (kernel, self.kernels) add_kernel(&self.tallies.items[kernel->tally], &kernel->totals);
  XF_EACH (sum, self.tallies) note_computation_runs(&self, &analysis->op_facts[sum->op], sum);
  XF_EACH (sum, self.tallies) {
    xf_op *op = &analysis->run.ops.items[sum->op];
    xf_op_facts *facts = &analysis->op_facts[sum->op];
    bool is_sure;
    add_executions(op, host, executions(&self, op, facts, sum, &is_sure));
    facts->executions_are_sure &= is_sure;
  }
  xf_arena_free(self.arena);
}

void xf_count_executions(xf_arena *arena, xf_analysis *analysis) {
  for (size_t i = 0; i < analysis->run.ops.count; i++) analysis->op_facts[i].executions_are_sure = true;
  for (size_t host = 0; host < analysis->hosts.count; host++) {
    XF_EACH (gpu, analysis->hosts.items[host].gpus) count_gpu(arena, analysis, gpu, host);
  }
}
