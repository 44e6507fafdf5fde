/* Lines the kernels of one graph launch up with a module's schedule.
 *
 * It finds the cheapest path through the slots, where every missing event, extra kernel, swap and misfit has
 * a cost (Viterbi's method). Only the few best places of each kernel are kept, so the time is linear. A
 * second pass from the end tells, for each kernel, what the best path through another slot would cost. */
#ifndef XF_ANALYSIS_GRAPHS_ALIGN_H
#define XF_ANALYSIS_GRAPHS_ALIGN_H

#include "analysis/graphs/fit.h"

/* A schedule as one GPU ran it. */
typedef struct {
  const xf_schedule *schedule;
  xf_indices open[XF_SLOT_KINDS]; /* the slots that a kernel without a namesake may belong to */
  size_t round, *offered_in;      /* the aligner's own: zeroed, one for each slot */
} xf_lineup;

typedef struct {
  const xf_clue *clue;
  bool changes_stream; /* the kernel before it ran on another stream */
  bool is_concurrent;  /* that one or the next did, so their order says little */
} xf_observation;

typedef struct {
  size_t slot;   /* XF_NONE if no instruction fits */
  size_t rival;  /* a slot that fits about as well, or XF_NONE */
  bool is_alone; /* none of its neighbours supports it */
} xf_placing;

/* `next` is the slot at which the launch is expected to begin. Neither the launch nor the schedule is empty,
 * and all its kernels are on one track. Returns the cost of the path. */
int64_t xf_align(xf_arena *arena, xf_lineup *lineup, size_t next, const xf_observation *seen, size_t count,
                 xf_placing *placings);

#endif
