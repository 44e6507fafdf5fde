#include "analysis/graphs/judge.h"

/* Between a call and its user stand at most a tuple's element and a few bitcasts. */
enum { MOST_VIEWS = 4 };

typedef struct {
  const xf_lineup *lineup;
  const xf_slot *slots;
  const xf_observation *seen;
  const xf_placing *placings;
  size_t count;
} launch;

static bool is_view(const xf_instruction *instruction) {
  return (instruction->opcode == XF_HLO_GET_TUPLE_ELEMENT || instruction->opcode == XF_HLO_BITCAST) &&
         instruction->operands.count;
}

static bool reads(const xf_instruction *user, const xf_instruction *producer) {
  XF_EACH (each, user->operands) {
    const xf_instruction *operand = *each;
    for (int i = 0; i < MOST_VIEWS && is_view(operand); i++) operand = operand->operands.items[0];
    if (operand == producer) return true;
  }
  return false;
}

/* Whether kernel `i` and the one before it would fit each other's slots, and could have run in either order.
 */
static bool may_have_swapped(const launch *self, size_t i) {
  if (!i || i >= self->count || !self->seen[i].changes_stream) return false;
  size_t first = self->placings[i - 1].slot, second = self->placings[i].slot;
  if (first == XF_NONE || second == XF_NONE || first == second ||
      reads(self->slots[second].instruction, self->slots[first].instruction)) {
    return false;
  }
  const xf_clue *a = self->seen[i - 1].clue, *b = self->seen[i].clue;
  if (a->twins || b->twins) return a->namesake == b->namesake;
  const xf_schedule *schedule = self->lineup->schedule;
  return xf_fit_cost(a, schedule, second) + xf_fit_cost(b, schedule, first) <
         xf_fit_cost(a, schedule, first) + xf_fit_cost(b, schedule, second) + XF_DOUBT;
}

/* Whether the HLO's verdict is the same for both. Their sizes matter only to a rate that could overturn it.
 */
static bool agree(const xf_matrix_op *a, const xf_matrix_op *b) {
  return a->uses_tensor_core == b->uses_tensor_core && a->tensor_math == b->tensor_math &&
         (a->uses_tensor_core == XF_YES || (xf_equal(a->signature, b->signature) && a->flops == b->flops));
}

static xf_join_result judge(const launch *self, size_t i) {
  const xf_placing *placing = &self->placings[i];
  const xf_clue *clue = self->seen[i].clue;
  if (placing->slot == XF_NONE) return (xf_join_result){XF_NONE};
  if (clue->twins && !clue->twins->count)
    return (xf_join_result){placing->slot, XF_ATTRIBUTION_NAME, XF_PROVEN};
  const xf_slot *slot = &self->slots[placing->slot];
  xf_join_result join = {placing->slot, XF_ATTRIBUTION_SCHEDULE, XF_LIKELY};
  if (placing->is_alone && (clue->twins || self->lineup->open[slot->kind].count > 1))
    join = (xf_join_result){placing->slot, XF_ATTRIBUTION_GUESS, XF_UNSURE};
  size_t rivals[] = {placing->rival, may_have_swapped(self, i) ? placing[-1].slot : XF_NONE,
                     may_have_swapped(self, i + 1) ? placing[1].slot : XF_NONE};
  for (size_t r = 0; r < XF_COUNT(rivals); r++) {
    if (rivals[r] == XF_NONE) continue;
    join.attribution = XF_ATTRIBUTION_GUESS;
    if (!agree(slot->matrix, self->slots[rivals[r]].matrix)) join.fit = XF_UNSURE;
  }
  /* Whichever twin it was, it computed the same. */
  if (clue->twins && slot->matrix->launches != XF_LAUNCHES_NAMED) join.fit = XF_PROVEN;
  return join;
}

/* Names hold an alignment in place. Where the kernels put on fusions have none, a row of kernels fits almost
 * anywhere, and only one that goes straight through the schedule is believed. */
static bool is_adrift(const launch *self) {
  size_t named = 0, nameless = 0, previous = XF_NONE;
  bool is_straight = true;
  xf_track track = self->seen->clue->track;
  for (size_t i = 0; i < self->count; i++) {
    size_t slot = self->placings[i].slot;
    named += self->seen[i].clue->twins != NULL;
    if (slot == XF_NONE) continue;
    nameless += !self->seen[i].clue->twins && self->slots[slot].kind == XF_SLOT_GENERATED;
    if (previous != XF_NONE && slot != previous) {
      /* Past the end, the module begins again. */
      size_t all = self->slots[self->lineup->schedule->slots.count].expected[track];
      size_t reached = self->slots[slot].expected[track] + (slot < previous ? all : 0);
      is_straight &= reached == self->slots[previous + 1].expected[track];
    }
    previous = slot;
  }
  return nameless > named && !is_straight;
}

void xf_judge_launch(const xf_lineup *lineup, const xf_observation *seen, const xf_placing *placings,
                     size_t count, xf_join_result *joins) {
  launch self = {lineup, lineup->schedule->slots.items, seen, placings, count};
  bool gives_up = is_adrift(&self);
  for (size_t i = 0; i < count; i++)
    joins[i] = gives_up && !seen[i].clue->twins ? (xf_join_result){XF_NONE} : judge(&self, i);
}
