#include "analysis/graphs/replay.h"

/* A longer launch is aligned in pieces, and the alignments that are remembered are bounded too, so that
 * memory does not follow the number of events. */
enum { LONGEST_LAUNCH = 32768, MOST_REMEMBERED = 500000 };

typedef struct {
  xf_arena *arena;
  xf_map index;
  XF_VEC(const xf_join_result *) joins;
  size_t events;
} memory;

typedef struct {
  xf_arena *arena, *scratch;
  const xf_gpu_timeline *timeline;
  const xf_site_outlook *sites;
  xf_board *boards;
  size_t *next; /* by board: the slot after the last one seen */
  XF_VEC(xf_launch_event) launch;
  xf_indices launch_nodes;
  XF_VEC(uint32_t) pattern;
  memory known;
  xf_graph_nodes *nodes;
  xf_map node_index;
  xf_replay_visitor *visit;
  void *data;
} replay;

static bool compute_the_same(const xf_slot *a, const xf_slot *b) {
  return xf_equal(a->matrix->signature, b->matrix->signature) && a->matrix->flops == b->matrix->flops &&
         a->matrix->uses_tensor_core == b->matrix->uses_tensor_core &&
         a->matrix->tensor_math == b->matrix->tensor_math;
}

static xf_join_result judge(const xf_board *board, const xf_clue *clue, xf_placing placing) {
  if (placing.slot == XF_NONE) return (xf_join_result){XF_NONE};
  const xf_slot *slots = board->schedule->slots.items, *slot = &slots[placing.slot];
  if (clue->twins && !clue->twins->count)
    return (xf_join_result){placing.slot, XF_ATTRIBUTION_NAME, XF_PROVEN};
  bool is_alone = placing.is_alone && (clue->twins || board->open[slot->kind].count > 1);
  bool is_guess = placing.rival != XF_NONE || is_alone;
  xf_join_result join = {placing.slot, is_guess ? XF_ATTRIBUTION_GUESS : XF_ATTRIBUTION_SCHEDULE, XF_LIKELY};
  if (clue->twins && slot->matrix->launches != XF_LAUNCHES_NAMED) {
    join.fit = XF_PROVEN; /* whichever twin it was, it computed the same */
  } else if (is_alone || (is_guess && !compute_the_same(slot, &slots[placing.rival]))) {
    join.fit = XF_UNSURE;
  }
  return join;
}

static bool overlap(const xf_launch_event *first, const xf_launch_event *second) {
  return first->stream != second->stream && second->start_ps - first->start_ps < (uint64_t)first->duration_ps;
}

static bool is_concurrent(const replay *self, size_t i) {
  const xf_launch_event *events = self->launch.items;
  return (i > 0 && overlap(&events[i - 1], &events[i])) ||
         (i + 1 < self->launch.count && overlap(&events[i], &events[i + 1]));
}

static const xf_join_result *align(replay *self, xf_board *board, size_t next) {
  size_t count = self->launch.count;
  xf_arena *scratch = xf_arena_child(self->scratch);
  xf_observation *seen = XF_NEW_ARRAY(scratch, xf_observation, count);
  xf_placing *placings = XF_NEW_ARRAY(scratch, xf_placing, count);
  for (size_t i = 0; i < count; i++)
    seen[i] = (xf_observation){self->sites[self->launch.items[i].site].clue, is_concurrent(self, i)};
  xf_align(scratch, board, next, seen, count, placings);
  xf_join_result *joins = XF_NEW_ARRAY(self->known.arena, xf_join_result, count);
  for (size_t i = 0; i < count; i++) joins[i] = judge(board, seen[i].clue, placings[i]);
  xf_arena_free(scratch);
  xf_progress(self->scratch, 0);
  return joins;
}

/* Replays of a graph look alike, so one alignment serves them all. */
static const xf_join_result *joins_of_launch(replay *self, xf_board *board, size_t next) {
  memory *known = &self->known;
  if (known->events > MOST_REMEMBERED) {
    xf_arena_free(known->arena);
    *known = (memory){xf_arena_child(self->scratch)};
  }
  self->pattern.count = 0;
  *XF_PUSH(self->scratch, self->pattern) = (uint32_t)next;
  for (size_t i = 0; i < self->launch.count; i++) {
    *XF_PUSH(self->scratch, self->pattern) =
        (uint32_t)self->launch.items[i].site << 1 | is_concurrent(self, i);
  }
  xf_str key = {(const char *)self->pattern.items, self->pattern.count * sizeof *self->pattern.items};
  size_t *index = xf_map_slot(known->arena, &known->index, key);
  if (*index == XF_NONE) {
    *index = known->joins.count;
    const xf_join_result *joins = align(self, board, next);
    *XF_PUSH(known->arena, known->joins) = joins;
    known->events += self->launch.count + 8;
  }
  return known->joins.items[*index];
}

static size_t node_of(replay *self, const xf_launch_event *event) {
  if (!event->has_node) return XF_NONE;
  uint64_t key[] = {event->site, event->graph, event->node};
  size_t *index = xf_map_slot(self->scratch, &self->node_index, XF_KEY(key));
  if (*index == XF_NONE) {
    *index = self->nodes->count;
    *XF_PUSH(self->arena, *self->nodes) = (xf_graph_node){event->site, {XF_NONE}};
  }
  return *index;
}

/* Finds the launch's nodes, and says whether all were placed by a launch that showed at least as much. */
static bool is_settled(replay *self) {
  bool settled = true;
  self->launch_nodes.count = 0;
  XF_EACH (event, self->launch) {
    size_t node = node_of(self, event);
    *XF_PUSH(self->scratch, self->launch_nodes) = node;
    settled &= node != XF_NONE && self->nodes->items[node].launch_size >= self->launch.count;
  }
  return settled;
}

static void finish_launch(replay *self) {
  if (!self->launch.count) return;
  const xf_site_outlook *first = &self->sites[self->launch.items[0].site];
  size_t *next = &self->next[first->board];
  if (first->position != XF_NONE) *next = first->position;
  const xf_join_result *joins =
      is_settled(self) ? NULL : joins_of_launch(self, &self->boards[first->board], *next);
  for (size_t i = 0; i < self->launch.count; i++) {
    size_t index = self->launch_nodes.items[i];
    xf_graph_node *node = index == XF_NONE ? NULL : &self->nodes->items[index];
    if (node && joins && node->launch_size < self->launch.count) {
      node->join = joins[i];
      node->launch_size = self->launch.count;
    }
    if (node) xf_totals_add(&node->totals, self->launch.items[i].duration_ps);
    const xf_join_result *join = node ? &node->join : &joins[i];
    if (join->slot != XF_NONE) *next = join->slot + 1;
    self->visit(self->data, &self->launch.items[i], index, join);
  }
  self->launch.count = 0;
}

static bool continues_launch(const replay *self, const xf_launch_event *event) {
  const xf_launch_event *first = self->launch.items;
  const xf_site_outlook *began = &self->sites[first->site], *now = &self->sites[event->site];
  return now->board == began->board && now->position == began->position &&
         self->launch.count < LONGEST_LAUNCH &&
         (event->correlation == first->correlation || !self->timeline->shares_correlation_ids);
}

static void add_event(replay *self, const xf_launch_event *event) {
  const xf_site_outlook *outlook = &self->sites[event->site];
  if (outlook->clue) {
    if (self->launch.count && !continues_launch(self, event)) finish_launch(self);
    *XF_PUSH(self->scratch, self->launch) = *event;
    return;
  }
  /* A kernel that kept its annotation shows how far its module has come. */
  if (outlook->position != XF_NONE) {
    finish_launch(self);
    self->next[outlook->board] = outlook->position + 1;
  }
  self->visit(self->data, event, XF_NONE, &(xf_join_result){XF_NONE});
}

bool xf_replay(xf_arena *arena, const xf_gpu_timeline *timeline, const xf_boards *boards,
               xf_graph_nodes *nodes, xf_replay_visitor *visit, void *data) {
  xf_arena *scratch = xf_arena_child(arena);
  replay self = {arena, scratch,        timeline, boards->sites, .known = {xf_arena_child(scratch)},
                 nodes, .visit = visit, data};
  self.next = XF_NEW_ARRAY(scratch, size_t, boards->boards.count);
  self.boards = xf_copy(scratch, boards->boards.items, boards->boards.count * sizeof *self.boards);
  for (size_t i = 0; i < boards->boards.count; i++) {
    self.boards[i].offered_in = XF_NEW_ARRAY(scratch, size_t, self.boards[i].schedule->slots.count);
  }
  xf_launch_cursor *cursor = xf_launches_start(scratch, timeline);
  for (xf_launch_event event; xf_launches_next(cursor, &event);) add_event(&self, &event);
  finish_launch(&self);
  bool failed = xf_launches_failed(cursor);
  xf_arena_free(scratch);
  return !failed;
}
