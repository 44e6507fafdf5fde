/* Finds the step of each launch, and which ops ran eagerly, in a profile that was saved without them. */
#ifndef XF_TIMELINE_GROUPS_H
#define XF_TIMELINE_GROUPS_H

#include "timeline/links.h"

#define XF_NO_GROUP (UINT32_MAX / 2)

typedef struct __attribute__((packed, aligned(4))) {
  uint64_t correlation_id;
  uint32_t group : 31;
  uint32_t is_eager : 1;
} xf_grouped_launch;

typedef struct {
  XF_VEC(xf_grouped_launch) launches; /* by correlation id; only those that have a group or are eager */
  bool *eager_types;                  /* beside the host plane's event types */
} xf_step_groups;

/* Whether all planes were saved with their steps, as by older TensorFlow. */
bool xf_space_is_grouped(const xf_space *space);
/* False if the names in the profile show that grouping would find nothing, or that XProf would not try. */
bool xf_space_needs_grouping(const xf_space *space, const xf_plane *host);

/* Uses `threads` up: their lists are most of a run's memory, so each goes back once it has been read. */
xf_step_groups xf_step_groups_resolve(xf_arena *arena, const xf_plane *host, xf_links *threads, size_t count);

/* NULL if there is none. `hint` starts as 0, and makes look-ups in ascending order fast. */
const xf_grouped_launch *xf_step_groups_launch(const xf_step_groups *groups, uint64_t correlation_id,
                                               size_t *hint);

#endif
