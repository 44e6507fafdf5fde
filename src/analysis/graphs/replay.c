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

/* The events of the present graph launch on one track. */
typedef struct {
  XF_VEC(xf_launch_event) events;
  size_t *next; /* by board: the slot after the last one seen */
  size_t then;  /* the slot of the annotated kernel that follows, or XF_NONE */
} track;

typedef struct {
  xf_arena *arena, *scratch;
  const xf_gpu_timeline *timeline;
  const xf_site_outlook *sites;
  xf_board *boards;
  track tracks[XF_TRACKS];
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

static bool is_concurrent(const track *launch, size_t i) {
  const xf_launch_event *events = launch->events.items;
  return (i > 0 && overlap(&events[i - 1], &events[i])) ||
         (i + 1 < launch->events.count && overlap(&events[i], &events[i + 1]));
}

static const xf_join_result *align(replay *self, const track *launch, xf_board *board, size_t next) {
  size_t count = launch->events.count;
  xf_arena *scratch = xf_arena_child(self->scratch);
  xf_observation *seen = XF_NEW_ARRAY(scratch, xf_observation, count + 1);
  xf_placing *placings = XF_NEW_ARRAY(scratch, xf_placing, count + 1);
  for (size_t i = 0; i < count; i++)
    seen[i] = (xf_observation){self->sites[launch->events.items[i].site].clue, is_concurrent(launch, i)};
  const xf_clue follower = {XF_CLUE_NAMESAKE, seen->clue->track, .namesake = launch->then,
                            .twins = &(xf_indices){0}};
  seen[count].clue = &follower;
  xf_align(scratch, board, next, seen, count + (launch->then != XF_NONE), placings);
  xf_join_result *joins = XF_NEW_ARRAY(self->known.arena, xf_join_result, count);
  for (size_t i = 0; i < count; i++) joins[i] = judge(board, seen[i].clue, placings[i]);
  xf_arena_free(scratch);
  xf_progress(self->scratch, 0);
  return joins;
}

/* Replays of a graph look alike, so one alignment serves them all. */
static const xf_join_result *joins_of_launch(replay *self, const track *launch, xf_board *board,
                                             size_t next) {
  memory *known = &self->known;
  if (known->events > MOST_REMEMBERED) {
    xf_arena_free(known->arena);
    *known = (memory){xf_arena_child(self->scratch)};
  }
  self->pattern.count = 0;
  *XF_PUSH(self->scratch, self->pattern) = (uint32_t)next;
  *XF_PUSH(self->scratch, self->pattern) = (uint32_t)launch->then;
  for (size_t i = 0; i < launch->events.count; i++) {
    *XF_PUSH(self->scratch, self->pattern) =
        (uint32_t)launch->events.items[i].site << 1 | is_concurrent(launch, i);
  }
  xf_str key = {(const char *)self->pattern.items, self->pattern.count * sizeof *self->pattern.items};
  size_t *index = xf_map_slot(known->arena, &known->index, key);
  if (*index == XF_NONE) {
    *index = known->joins.count;
    const xf_join_result *joins = align(self, launch, board, next);
    *XF_PUSH(known->arena, known->joins) = joins;
    known->events += launch->events.count + 8;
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
static bool is_settled(replay *self, const track *launch) {
  bool settled = true;
  self->launch_nodes.count = 0;
  XF_EACH (event, launch->events) {
    size_t node = node_of(self, event);
    *XF_PUSH(self->scratch, self->launch_nodes) = node;
    settled &= node != XF_NONE && self->nodes->items[node].launch_size >= launch->events.count;
  }
  return settled;
}

/* `follower` is the site of the annotated kernel that ends it, or NULL. */
static void finish_launch(replay *self, track *launch, const xf_site_outlook *follower) {
  if (!launch->events.count) return;
  const xf_site_outlook *first = &self->sites[launch->events.items[0].site];
  launch->then = follower && follower->board == first->board ? follower->position : XF_NONE;
  size_t *next = &launch->next[first->board];
  if (first->position != XF_NONE) *next = first->position;
  const xf_join_result *joins =
      is_settled(self, launch) ? NULL : joins_of_launch(self, launch, &self->boards[first->board], *next);
  for (size_t i = 0; i < launch->events.count; i++) {
    size_t index = self->launch_nodes.items[i];
    xf_graph_node *node = index == XF_NONE ? NULL : &self->nodes->items[index];
    if (node && joins && node->launch_size < launch->events.count) {
      node->join = joins[i];
      node->launch_size = launch->events.count;
    }
    if (node) xf_totals_add(&node->totals, launch->events.items[i].duration_ps);
    const xf_join_result *join = node ? &node->join : &joins[i];
    if (join->slot != XF_NONE) *next = join->slot + 1;
    self->visit(self->data, &launch->events.items[i], index, join);
  }
  launch->events.count = 0;
}

static bool continues_launch(const replay *self, const track *launch, const xf_launch_event *event) {
  const xf_launch_event *first = launch->events.items;
  const xf_site_outlook *began = &self->sites[first->site], *now = &self->sites[event->site];
  return now->board == began->board && now->position == began->position &&
         launch->events.count < LONGEST_LAUNCH &&
         (event->correlation == first->correlation || !self->timeline->shares_correlation_ids);
}

static void add_event(replay *self, const xf_launch_event *event) {
  const xf_site_outlook *outlook = &self->sites[event->site];
  if (outlook->clue) {
    track *launch = &self->tracks[outlook->clue->track];
    if (launch->events.count && !continues_launch(self, launch, event)) finish_launch(self, launch, NULL);
    *XF_PUSH(self->scratch, launch->events) = *event;
    return;
  }
  /* A kernel that kept its annotation shows how far its module has come. */
  for (size_t i = 0; i < XF_TRACKS && outlook->position != XF_NONE; i++) {
    finish_launch(self, &self->tracks[i], outlook);
    self->tracks[i].next[outlook->board] = outlook->position + 1;
  }
  self->visit(self->data, event, XF_NONE, &(xf_join_result){XF_NONE});
}

bool xf_replay(xf_arena *arena, const xf_gpu_timeline *timeline, const xf_boards *boards,
               xf_graph_nodes *nodes, xf_replay_visitor *visit, void *data) {
  xf_arena *scratch = xf_arena_child(arena);
  replay self = {arena, scratch,        timeline, boards->sites, .known = {xf_arena_child(scratch)},
                 nodes, .visit = visit, data};
  for (size_t i = 0; i < XF_TRACKS; i++)
    self.tracks[i].next = XF_NEW_ARRAY(scratch, size_t, boards->boards.count);
  self.boards = xf_copy(scratch, boards->boards.items, boards->boards.count * sizeof *self.boards);
  for (size_t i = 0; i < boards->boards.count; i++) {
    self.boards[i].offered_in = XF_NEW_ARRAY(scratch, size_t, self.boards[i].schedule->slots.count);
  }
  xf_launch_cursor *cursor = xf_launches_start(scratch, timeline);
  for (xf_launch_event event; xf_launches_next(cursor, &event);) add_event(&self, &event);
  for (size_t i = 0; i < XF_TRACKS; i++) finish_launch(&self, &self.tracks[i], NULL);
  bool failed = xf_launches_failed(cursor);
  xf_arena_free(scratch);
  return !failed;
}
