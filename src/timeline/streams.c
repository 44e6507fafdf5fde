#include "timeline/streams.h"

#include <strings.h>

#include "base/parallel.h"
#include "timeline/tf_op.h"

#define STEPS_LINE_ID 0xdeadbeefU

typedef struct {
  const xf_step_groups *groups;
  const xf_gpu_timeline *const *gpus;
  uint8_t **activities; /* for each GPU, beside its event types */
  xf_gpu_stream *streams;
} stream_walk;

/* By XProf's rules, so that its step-time graph stays as it was. */
static xf_activity activity_named(const char *name) {
  switch (xf_tf_op_parse(xf_str_of(name)).kind) {
    case XF_TF_OP_COPY_TO_DEVICE: return XF_ACTIVITY_COPY_TO_DEVICE;
    case XF_TF_OP_COPY_TO_HOST: return XF_ACTIVITY_COPY_TO_HOST;
    case XF_TF_OP_COPY_ON_DEVICE: return XF_ACTIVITY_COPY_ON_DEVICE;
    default: break;
  }
  if (strncasecmp(name, "nccl", 4) == 0) return XF_ACTIVITY_COLLECTIVE;
  return xf_contains(name, "half") || xf_contains(name, "fp16") ? XF_ACTIVITY_COMPUTE_16
                                                                : XF_ACTIVITY_COMPUTE_32;
}

static xf_activity activity_of(xf_activity by_name, const xf_stats *stats) {
  if ((int64_t)xf_stat_uint(stats, XF_STAT_CORRELATION_ID, UINT64_MAX) < 0) return XF_ACTIVITY_COUNT;
  xf_str shapes = xf_stat_text(stats, XF_STAT_SHAPE);
  if (by_name < XF_ACTIVITY_COMPUTE_32 || !shapes.size) return by_name;
  return xf_str_find(shapes, "half") >= 0 ? XF_ACTIVITY_COMPUTE_16 : XF_ACTIVITY_COMPUTE_32;
}

static int by_start(const void *a, const void *b) {
  return XF_COMPARE(((const xf_stream_event *)a)->start, ((const xf_stream_event *)b)->start);
}

static void sort_events(xf_arena *arena, xf_gpu_stream *stream) {
  for (size_t i = 1; i < stream->events.count; i++) {
    if (stream->events.items[i].start >= stream->events.items[i - 1].start) continue;
    XF_SORT(arena, stream->events, by_start);
    return;
  }
}

static void note_eager(xf_arena *arena, xf_cursor *cursor, const xf_gpu_timeline *gpu, const xf_event *event,
                       xf_int_map *known, xf_gpu_stream *stream) {
  size_t site = xf_site_of(gpu, cursor, event, XF_NONE);
  if (site == XF_NONE || xf_int_map_get(known, site) != XF_NONE) return;
  *xf_int_map_slot(cursor->arena, known, site) = 0;
  *XF_PUSH(arena, stream->eager_sites) = site;
}

static bool read_stream(xf_arena *arena, void *data, size_t index) {
  const stream_walk *walk = data;
  xf_gpu_stream stream = walk->streams[index];
  const xf_gpu_timeline *gpu = walk->gpus[stream.gpu];
  xf_stat_set wanted =
      XF_STAT_BIT(XF_STAT_CORRELATION_ID) | XF_STAT_BIT(XF_STAT_GROUP_ID) | XF_STAT_BIT(XF_STAT_SHAPE);
  xf_cursor cursor = {xf_arena_child(arena)};
  xf_int_map known_eager = {0};
  size_t hint = 0;
  xf_event event;
  xf_stats stats;
  xf_cursor_start(&cursor, gpu->plane, stream.line);
  while (xf_cursor_next(&cursor, &event)) {
    if (event.is_absurd) continue;
    xf_cursor_stats(&cursor, &event, wanted & gpu->plane->stat_kinds, &stats);
    xf_activity activity = activity_of((xf_activity)walk->activities[stream.gpu][event.type->index], &stats);
    uint64_t group = xf_stat_uint(&stats, XF_STAT_GROUP_ID, XF_UNGROUPED);
    if ((int64_t)group < 0) group = XF_UNGROUPED;
    if (!walk->groups && group == XF_UNGROUPED) continue;
    if (walk->groups && activity != XF_ACTIVITY_COUNT) {
      const xf_grouped_launch *launch =
          xf_step_groups_launch(walk->groups, xf_stat_uint(&stats, XF_STAT_CORRELATION_ID, 0), &hint);
      if (launch && launch->group != XF_NO_GROUP) group = launch->group;
      if (launch && launch->is_eager) note_eager(arena, &cursor, gpu, &event, &known_eager, &stream);
    }
    xf_span span = xf_span_of(&event);
    *XF_PUSH(arena, stream.events) = (xf_stream_event){span.start, group, xf_span_length(span), activity};
  }
  xf_arena_free(cursor.arena);
  sort_events(arena, &stream);
  walk->streams[index] = stream;
  return !cursor.failed;
}

bool xf_streams_read(xf_arena *arena, const xf_step_groups *groups, const xf_gpu_timeline *const *gpus,
                     size_t count, xf_gpu_streams *streams) {
  stream_walk walk = {groups, gpus, XF_NEW_ARRAY(arena, uint8_t *, count)};
  *streams = (xf_gpu_streams){0};
  for (size_t gpu = 0; gpu < count; gpu++) {
    const xf_plane *plane = gpus[gpu]->plane;
    walk.activities[gpu] = XF_NEW_ARRAY(arena, uint8_t, plane->event_types.count);
    XF_EACH (type, plane->event_types)
      walk.activities[gpu][type->index] = (uint8_t)activity_named(type->name);
    XF_EACH (line, plane->lines) {
      bool marks_steps = (uint32_t)line->id == STEPS_LINE_ID;
      if (marks_steps || !xf_line_is_derived(line))
        *XF_PUSH(arena, *streams) = (xf_gpu_stream){gpu, line, marks_steps};
    }
  }
  walk.streams = streams->items;
  return xf_parallel(arena, streams->count, read_stream, &walk);
}

xf_stream_merge xf_stream_merge_start(xf_arena *arena, xf_gpu_stream *streams, size_t count) {
  xf_stream_merge merge = {arena, streams, XF_NEW_ARRAY(arena, size_t, count), .current = XF_NONE};
  for (size_t i = 0; i < count; i++) {
    if (streams[i].events.count)
      xf_heap_push(arena, &merge.next, (xf_timed){streams[i].events.items[0].start, i});
  }
  return merge;
}

xf_stream_event *xf_stream_merge_next(xf_stream_merge *merge) {
  size_t at = merge->current;
  if (at != XF_NONE && merge->places[at] < merge->streams[at].events.count) {
    /* Mostly the same stream goes on, and the heap is left alone. */
    xf_timed following = {merge->streams[at].events.items[merge->places[at]].start, at};
    if (merge->next.count > 0 && xf_timed_before(merge->next.items[0], following)) {
      at = xf_heap_pop(&merge->next).index;
      xf_heap_push(merge->arena, &merge->next, following);
    }
  } else {
    if (merge->next.count == 0) return NULL;
    at = xf_heap_pop(&merge->next).index;
  }
  merge->current = at;
  return &merge->streams[at].events.items[merge->places[at]++];
}
