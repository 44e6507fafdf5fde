/* The steps that several hosts have in common. Their numbers need not agree, so they are matched by time. */
#ifndef XF_TIMELINE_COMMON_STEPS_H
#define XF_TIMELINE_COMMON_STEPS_H

#include "timeline/steps.h"

typedef struct {
  size_t count;
  size_t *first;     /* for each host, where they begin among its steps */
  bool are_disjoint; /* every host has steps, but they lie apart */
} xf_common_steps;

xf_common_steps xf_common_steps_of(xf_arena *arena, const xf_steps *const *hosts, size_t count);

#endif
