#include "timeline/sites.h"

#include "base/checked.h"

/* 80 hours. No GPU's events add up to more, and sums of sums then have room. */
#define MOST_TOTAL_PS (INT64_C(1) << 58)

void xf_totals_merge(xf_totals *totals, const xf_totals *more) {
  if (!more->count) return;
  totals->shortest_ps = totals->count ? XF_MIN(totals->shortest_ps, more->shortest_ps) : more->shortest_ps;
  totals->longest_ps = XF_MAX(totals->longest_ps, more->longest_ps);
  totals->count += more->count;
  totals->time_ps = XF_MIN(totals->time_ps + more->time_ps, MOST_TOTAL_PS * 8);
  totals->whole_ns = XF_MIN(totals->whole_ns + more->whole_ns, MOST_TOTAL_PS * 8);
}

void xf_totals_add(xf_totals *totals, int64_t duration_ps) {
  xf_totals_merge(totals, &(xf_totals){1, duration_ps, duration_ps, duration_ps, duration_ps / 1000});
}

/* The texts that tell sites apart. The first four name the op. */
enum { TF_OP, LEVEL_0, HLO_OP, SHAPE, OP_TEXTS, MODULE = OP_TEXTS, NAME, EQUATION, KERNEL, MEMCPY, TEXTS };

static const xf_stat_kind TEXT_STATS[TEXTS] = {
    [TF_OP] = XF_STAT_TF_OP,       [LEVEL_0] = XF_STAT_LEVEL_0,       [HLO_OP] = XF_STAT_HLO_OP,
    [SHAPE] = XF_STAT_SHAPE,       [MODULE] = XF_STAT_HLO_MODULE,     [NAME] = XF_STAT_NAME,
    [EQUATION] = XF_STAT_EQUATION, [KERNEL] = XF_STAT_KERNEL_DETAILS, [MEMCPY] = XF_STAT_MEMCPY_DETAILS,
};

enum { HAS_PROGRAM = 1, IS_EAGER = 2, HAS_GRAPH_ID = 4, HAS_GRAPH_EXEC_ID = 8 };

/* Each text has one address, so that finding an event's site compares no strings. */
typedef struct {
  const char *texts[TEXTS];
  const xf_event_type *type;
  uint64_t program_id, flags;
} site_key;

xf_stat_set xf_site_stats(void) {
  xf_stat_set wanted = XF_STAT_BIT(XF_STAT_PROGRAM_ID) | XF_STAT_BIT(XF_STAT_IS_EAGER) |
                       XF_STAT_BIT(XF_STAT_CUDA_GRAPH_ID) | XF_STAT_BIT(XF_STAT_CUDA_GRAPH_EXEC_ID);
  for (size_t i = 0; i < TEXTS; i++) wanted |= XF_STAT_BIT(TEXT_STATS[i]);
  return wanted;
}

/* Fills in all but the inline texts, and gives the set of those. */
static unsigned start_key(site_key *key, const xf_event *event, const xf_stats *stats) {
  unsigned inline_texts = 0;
  for (unsigned i = 0; i < TEXTS; i++) {
    const xf_value *value = xf_has_stat(stats, TEXT_STATS[i]) ? &stats->values[TEXT_STATS[i]] : NULL;
    key->texts[i] = value ? value->text.data : NULL;
    if (value && value->type != XF_VALUE_REF) inline_texts |= 1u << i;
  }
  key->type = event->type;
  key->program_id = xf_stat_uint(stats, XF_STAT_PROGRAM_ID, 0);
  key->flags = (xf_has_stat(stats, XF_STAT_PROGRAM_ID) ? HAS_PROGRAM : 0) |
               (xf_stat_uint(stats, XF_STAT_IS_EAGER, 0) ? IS_EAGER : 0) |
               (xf_stat_uint(stats, XF_STAT_CUDA_GRAPH_ID, 0) ? HAS_GRAPH_ID : 0) |
               (xf_has_stat(stats, XF_STAT_CUDA_GRAPH_EXEC_ID) ? HAS_GRAPH_EXEC_ID : 0);
  return inline_texts;
}

size_t xf_site_of(const xf_gpu_timeline *timeline, const xf_event *event, const xf_stats *stats) {
  site_key key;
  for (unsigned left = start_key(&key, event, stats); left; left &= left - 1) {
    int i = __builtin_ctz(left);
    key.texts[i] = xf_interned(&timeline->texts, stats->values[TEXT_STATS[i]].text);
  }
  return event->is_absurd ? XF_NONE : xf_map_get(&timeline->site_index, XF_KEY(key));
}

/* Nested annotations are joined by "::", and the innermost is the op. */
static const char *last_part(const char *annotation) {
  for (const char *next; (next = strstr(annotation, "::"));) annotation = next + 2;
  return annotation;
}

static xf_site make_site(xf_arena *arena, const site_key *key) {
  const char *texts[TEXTS];
  for (size_t i = 0; i < TEXTS; i++) texts[i] = key->texts[i] ? xf_valid_utf8(arena, key->texts[i]) : "";
  xf_site site = {
      .name = key->type->name,
      .is_kernel = *texts[KERNEL],
      .kernel_details = texts[KERNEL],
      .memcpy_details = texts[MEMCPY],
      .launch = xf_launch_parse(xf_str_of(texts[KERNEL])),
      .tf_op = *texts[TF_OP] ? texts[TF_OP] : texts[LEVEL_0],
      .tf_op_is_level_0 = !*texts[TF_OP] && *texts[LEVEL_0],
      .hlo_op = last_part(texts[HLO_OP]),
      .op_name = texts[NAME],
      .module = texts[MODULE],
      .has_program = key->flags & HAS_PROGRAM,
      .program_id = key->program_id,
      .equation = texts[EQUATION],
      .shape = texts[SHAPE],
      .is_eager = key->flags & IS_EAGER,
  };
  site.in_graph =
      xf_starts_with(site.hlo_op, "command_buffer") || ((key->flags & HAS_GRAPH_ID) && !*site.hlo_op);
  site.is_whole_graph = (key->flags & HAS_GRAPH_EXEC_ID) && !site.is_kernel && !*site.memcpy_details;
  return site;
}

/* Where a site was last seen. */
typedef struct {
  uint64_t scope;
  const xf_line *line;
} sighting;

typedef struct {
  xf_arena *arena;
  xf_gpu_timeline *timeline;
  xf_cursor cursor;
  XF_VEC(sighting) sightings;
  site_key last_kernel;
  uint64_t last_correlation;
  int64_t total_ps;
} walk;

static size_t find_or_add_site(walk *self, site_key *key, const xf_event *event, const xf_stats *stats) {
  xf_gpu_timeline *timeline = self->timeline;
  for (unsigned left = start_key(key, event, stats); left; left &= left - 1) {
    int i = __builtin_ctz(left);
    key->texts[i] = xf_intern(self->arena, &timeline->texts, stats->values[TEXT_STATS[i]].text);
  }
  size_t *index = xf_map_slot(self->arena, &timeline->site_index, XF_KEY(*key));
  if (*index == XF_NONE) {
    *index = timeline->sites.count;
    xf_check_limit(self->arena, XF_LIMIT_COUNT, *index, timeline->plane->source->name, "distinct kernels");
    *XF_PUSH(self->arena, timeline->sites) = make_site(self->arena, key);
    *XF_PUSH(self->cursor.arena, self->sightings) = (sighting){0};
  }
  return *index;
}

static void note_kernel(walk *self, xf_site *site, sighting *seen, const site_key *key,
                        const xf_stats *stats) {
  uint64_t scope = xf_stat_uint(stats, XF_STAT_SCOPE_RANGE_ID, 0);
  uint64_t correlation = xf_stat_uint(stats, XF_STAT_CORRELATION_ID, 0);
  site->scopes += scope && scope != seen->scope;
  site->lines += seen->line != self->cursor.line;
  site->starts += memcmp(key->texts, self->last_kernel.texts, OP_TEXTS * sizeof key->texts[0]) != 0;
  if (correlation && correlation == self->last_correlation) self->timeline->shares_correlation_ids = true;
  *seen = (sighting){scope, self->cursor.line};
  memcpy(self->last_kernel.texts, key->texts, OP_TEXTS * sizeof key->texts[0]);
  self->last_correlation = correlation;
}

static void widen_span(xf_gpu_timeline *timeline, const xf_event *event) {
  if (event->offset_ps < -MOST_TOTAL_PS || event->offset_ps > INT64_MAX - MOST_TOTAL_PS * 2) return;
  timeline->first_offset_ps = XF_MIN(timeline->first_offset_ps, event->offset_ps);
  timeline->last_offset_ps = XF_MAX(timeline->last_offset_ps, event->offset_ps + event->duration_ps);
}

static void add_event(walk *self, const xf_event *event, const xf_stats *stats) {
  if (event->is_absurd || self->total_ps > MOST_TOTAL_PS) {
    self->timeline->absurd_events++;
    return;
  }
  site_key key;
  size_t index = find_or_add_site(self, &key, event, stats);
  xf_site *site = &self->timeline->sites.items[index];
  xf_totals_add(&site->totals, event->duration_ps);
  self->total_ps += event->duration_ps;
  if (site->is_kernel) note_kernel(self, site, &self->sightings.items[index], &key, stats);
}

bool xf_line_is_stream(const xf_line *line) {
  return !xf_line_is_derived(line) && !xf_equal(line->name, "_counters_");
}

static bool walk_line(walk *self, const xf_line *line) {
  const xf_stat_set wanted =
      xf_site_stats() | XF_STAT_BIT(XF_STAT_SCOPE_RANGE_ID) | XF_STAT_BIT(XF_STAT_CORRELATION_ID);
  const bool is_stream = xf_line_is_stream(line);
  xf_event event;
  xf_stats stats;
  self->last_kernel = (site_key){0};
  xf_cursor_start(&self->cursor, self->timeline->plane, line);
  while (xf_cursor_next(&self->cursor, &event)) {
    widen_span(self->timeline, &event);
    if (!is_stream) continue;
    xf_cursor_stats(&self->cursor, &event, wanted, &stats);
    add_event(self, &event, &stats);
  }
  return !self->cursor.failed;
}

static int64_t plane_number(const xf_plane *plane, const char *name, int64_t most) {
  uint64_t value = xf_value_uint(xf_find_stat(&plane->stats, name), 0);
  return value <= (uint64_t)most ? (int64_t)value : 0;
}

static const char *plane_text(const xf_plane *plane, const char *name) {
  const xf_value *value = xf_find_stat(&plane->stats, name);
  return value && *value->text.data ? value->text.data : NULL;
}

/* A figure that no GPU could have is left unknown. */
static xf_device_stats device_stats(const xf_plane *plane) {
  return (xf_device_stats){
      .vendor = plane_text(plane, "device_vendor"),
      .name = plane_text(plane, "gpu_device_name"),
      .major = (int)plane_number(plane, "compute_cap_major", 1000),
      .minor = (int)plane_number(plane, "compute_cap_minor", 1000),
      .cores = plane_number(plane, "core_count", 100000),
      .clock_khz = plane_number(plane, "clock_rate", 100000000),
      .bytes_per_second = plane_number(plane, "memory_bandwidth", INT64_C(1) << 56),
      .memory_size = plane_number(plane, "memory_size", INT64_C(1) << 56),
  };
}

bool xf_gpu_timeline_read(xf_arena *arena, const xf_plane *plane, xf_gpu_timeline *timeline) {
  *timeline = (xf_gpu_timeline){plane, device_stats(plane), .first_offset_ps = INT64_MAX};
  walk self = {arena, timeline, {xf_arena_child(arena)}};
  XF_EACH (line, plane->lines) {
    if (!xf_line_is_derived(line) && !walk_line(&self, line)) return false;
  }
  timeline->first_offset_ps = XF_MIN(timeline->first_offset_ps, timeline->last_offset_ps);
  xf_arena_free(self.cursor.arena);
  return true;
}
