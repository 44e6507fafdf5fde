#include "timeline/threads.h"

#include "base/checked.h"
#include "base/parallel.h"
#include "timeline/tf_op.h"

#define OP_STATS                                                                                      \
  (XF_STAT_BIT(XF_STAT_TF_OP) | XF_STAT_BIT(XF_STAT_STAGE_ID) | XF_STAT_BIT(XF_STAT_STAGE_CATEGORY) | \
   XF_STAT_BIT(XF_STAT_FUNCTION_CALL) | XF_STAT_BIT(XF_STAT_TRACING_COUNT))

typedef struct {
  bool is_op;
  uint8_t role;
} type_class;

typedef struct {
  uint64_t place; /* of the line in the file */
  xf_host_ops ops;
  xf_indices op_types; /* beside ops.ops: the event type that names it, or 0 */
} thread_ops;

typedef struct {
  const xf_plane *plane;
  type_class *classes;
  xf_stat_set wanted;
  thread_ops *threads;
  xf_links *links; /* NULL without grouping */
} host_walk;

typedef struct {
  xf_arena *arena, *scratch;
  thread_ops *found;
  xf_nesting op_calls, function_calls;
  /* Rows of ops by where their texts lie, for speed, and otherwise by the texts. */
  xf_int_map by_address, by_stage, functions;
  xf_map by_text;
} thread_walk;

static size_t add_op(thread_walk *walk, xf_tf_op op, uint64_t stage, size_t type) {
  const char *name = xf_valid_utf8(walk->arena, xf_str_copy(walk->arena, op.name));
  const char *category = xf_valid_utf8(walk->arena, xf_str_copy(walk->arena, op.type));
  *XF_PUSH(walk->arena, walk->found->ops.ops) = (xf_host_op){name, category, stage};
  *XF_PUSH(walk->arena, walk->found->op_types) = type;
  return walk->found->ops.ops.count - 1;
}

/* The op that the event itself stands for, or XF_NONE. */
static size_t own_op(thread_walk *walk, const xf_event_type *type, bool is_op, const xf_stats *stats) {
  if (xf_has_stat(stats, XF_STAT_STAGE_ID)) {
    uint64_t stage = xf_stat_uint(stats, XF_STAT_STAGE_ID, 0);
    size_t *row = xf_int_map_slot(walk->scratch, &walk->by_stage, stage);
    if (*row == XF_NONE && *type->name && xf_has_stat(stats, XF_STAT_STAGE_CATEGORY)) {
      xf_tf_op op = {.name = xf_str_of(type->name), .type = xf_stat_text(stats, XF_STAT_STAGE_CATEGORY)};
      *row = add_op(walk, op, stage, 0);
    }
    return *row;
  }
  if (!is_op) return XF_NONE;
  size_t *row = xf_int_map_slot(walk->scratch, &walk->by_address, (uintptr_t)type);
  if (*row == XF_NONE) *row = add_op(walk, xf_tf_op_parse(xf_str_of(type->name)), 0, type->index);
  return *row;
}

/* The op on whose behalf the event happened, such as an allocation. */
static size_t named_op(thread_walk *walk, const xf_value *name) {
  size_t *row = name->type == XF_VALUE_REF
                    ? xf_int_map_slot(walk->scratch, &walk->by_address, (uintptr_t)name->text.data)
                    : xf_map_slot(walk->scratch, &walk->by_text, name->text);
  if (*row == XF_NONE) *row = add_op(walk, xf_tf_op_parse(name->text), 0, 0);
  return *row;
}

static void count_ops(thread_walk *walk, const xf_event *event, bool is_op, const xf_stats *stats) {
  size_t row = own_op(walk, event->type, is_op, stats);
  if (row != XF_NONE) {
    walk->found->ops.ops.items[row].is_eager |= xf_stat_uint(stats, XF_STAT_IS_EAGER, 0) != 0;
    xf_nesting_add(walk->scratch, &walk->op_calls, xf_span_of(event), row);
  }
  if (xf_stat_text(stats, XF_STAT_TF_OP).size) {
    xf_nesting_add(walk->scratch, &walk->op_calls, xf_span_of(event),
                   named_op(walk, &stats->values[XF_STAT_TF_OP]));
  }
}

static void count_function(thread_walk *walk, const xf_event *event, const xf_stats *stats) {
  static const char *const modes[XF_CALL_MODE_COUNT] = {"", "eager", "traced", "notTraced", "concrete"};
  /* Such as "notTraced-nonXla". */
  xf_str compiler = xf_stat_text(stats, XF_STAT_FUNCTION_CALL);
  if (!compiler.size) return;
  xf_str mode_name = xf_str_cut(&compiler, '-');
  size_t mode = XF_CALL_MODE_COUNT - 1;
  while (mode > 0 && !xf_str_is(mode_name, modes[mode])) mode--;

  size_t *row = xf_int_map_slot(walk->scratch, &walk->functions, event->type->index);
  if (*row == XF_NONE) {
    *row = walk->found->ops.functions.count;
    XF_PUSH(walk->arena, walk->found->ops.functions)->name = event->type->name;
  }
  xf_tf_function *function = &walk->found->ops.functions.items[*row];
  int64_t tracings = (int64_t)xf_stat_uint(stats, XF_STAT_TRACING_COUNT, 0);
  function->tracings = XF_MAX(function->tracings, tracings);
  function->with_xla |= xf_str_is(compiler, "xla");
  function->without_xla |= xf_str_is(compiler, "nonXla");
  xf_nesting_add(walk->scratch, &walk->function_calls, xf_span_of(event), *row * XF_CALL_MODE_COUNT + mode);
}

static void finish_totals(thread_walk *walk) {
  xf_host_ops *ops = &walk->found->ops;
  xf_nesting_finish(walk->scratch, &walk->op_calls);
  xf_nesting_finish(walk->scratch, &walk->function_calls);
  for (size_t i = 0; i < walk->op_calls.rows.count; i++)
    ops->ops.items[i].totals = walk->op_calls.rows.items[i];
  for (size_t i = 0; i < walk->function_calls.rows.count; i++) {
    ops->functions.items[i / XF_CALL_MODE_COUNT].modes[i % XF_CALL_MODE_COUNT] =
        walk->function_calls.rows.items[i];
  }
  ops->threads = 1;
  ops->time_ps = xf_span_length(walk->op_calls.whole);
}

static bool walk_thread(thread_walk *walk, const host_walk *host, const xf_line *line, xf_links *links) {
  xf_cursor cursor = {walk->scratch};
  xf_event event;
  xf_stats stats;
  xf_stat_set op_wanted = host->wanted | (host->plane->stat_kinds & XF_STAT_BIT(XF_STAT_IS_EAGER));
  xf_cursor_start(&cursor, host->plane, line);
  while (xf_cursor_next(&cursor, &event)) {
    type_class class = host->classes[event.type->index];
    if (class.role == XF_AS_POOL_MARK) continue;
    xf_stat_set wanted = class.is_op ? op_wanted : host->wanted;
    stats.present = 0;
    if (wanted) xf_cursor_stats(&cursor, &event, wanted, &stats);
    if (links) xf_links_add(walk->arena, links, &event, (xf_event_role) class.role, &stats);
    if (!class.is_op && !(stats.present & OP_STATS)) continue;
    count_ops(walk, &event, class.is_op, &stats);
    count_function(walk, &event, &stats);
  }
  return !cursor.failed;
}

static bool read_thread(xf_arena *arena, void *data, size_t index) {
  const host_walk *host = data;
  const xf_line *line = &host->plane->lines.items[index];
  if (xf_line_is_derived(line)) return true;
  xf_arena *scratch = xf_arena_child(arena);
  /* On this thread's own stack while they change, so that threads share no cache line. */
  thread_ops found = {line->extent.offset};
  xf_links links = {0};
  thread_walk walk = {arena, scratch, &found};
  bool ok = walk_thread(&walk, host, line, host->links ? &links : NULL);
  if (ok && (walk.op_calls.out_of_order || walk.function_calls.out_of_order)) {
    walk.op_calls = walk.function_calls = (xf_nesting){.sorts = true};
    ok = walk_thread(&walk, host, line, NULL);
  }
  finish_totals(&walk);
  host->threads[index] = found;
  if (host->links) host->links[index] = links;
  xf_arena_free(scratch);
  return ok;
}

/* Whether any event is an op by its name. */
static bool classify_types(host_walk *host) {
  bool has_ops = false;
  XF_EACH (type, host->plane->event_types) {
    xf_tf_op_kind kind = xf_tf_op_parse(xf_str_of(type->name)).kind;
    type_class *class = &host->classes[type->index];
    class->is_op = kind != XF_TF_OP_UNKNOWN;
    if (host->links)
      class->role = kind == XF_TF_OP_TENSORFLOW ? XF_AS_TF_OP : xf_event_role_named(type->name);
    has_ops |= class->is_op;
  }
  return has_ops;
}

static int by_place(const void *a, const void *b) {
  return XF_COMPARE(((const thread_ops *)a)->place, ((const thread_ops *)b)->place);
}

/* In the order of the file, which decides the category of an op that has several. */
static void merge_threads(xf_arena *arena, const host_walk *host, const bool *eager_types, xf_host_ops *ops) {
  xf_sort(arena, host->threads, host->plane->lines.count, sizeof *host->threads, by_place);
  for (size_t i = 0; i < host->plane->lines.count; i++) {
    thread_ops *thread = &host->threads[i];
    for (size_t row = 0; eager_types && row < thread->op_types.count; row++) {
      thread->ops.ops.items[row].is_eager |= eager_types[thread->op_types.items[row]];
    }
    xf_host_ops_merge(arena, ops, &thread->ops);
  }
}

bool xf_threads_read(xf_arena *arena, const xf_space *space, xf_host_ops *ops, xf_arena *groups_arena,
                     xf_step_groups *groups) {
  *groups = (xf_step_groups){0};
  const xf_plane *plane = xf_space_plane(space, "/host:CPU");
  if (!plane) return true;
  xf_arena *scratch = xf_arena_child(arena);
  size_t count = plane->lines.count;
  host_walk host = {.plane = plane,
                    .classes = XF_NEW_ARRAY(scratch, type_class, plane->event_types.count),
                    .threads = XF_NEW_ARRAY(scratch, thread_ops, count)};
  if (xf_space_needs_grouping(space, plane)) host.links = XF_NEW_ARRAY(scratch, xf_links, count);
  host.wanted = plane->stat_kinds & (OP_STATS | (host.links ? xf_link_stats() : 0));

  bool ok = true;
  if (classify_types(&host) || host.wanted || host.links) {
    ok = xf_parallel(scratch, count, read_thread, &host);
    if (ok && host.links) *groups = xf_step_groups_resolve(groups_arena, plane, host.links, count);
    if (ok) merge_threads(arena, &host, groups->eager_types, ops);
  } else {
    ops->threads += count;
  }
  xf_arena_free(scratch);
  return ok;
}
