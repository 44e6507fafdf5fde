/* Indexing one plane, for space.c. */
#ifndef XF_XPLANE_PLANE_H
#define XF_XPLANE_PLANE_H

#include "xplane/space.h"

/* Fills in a plane whose `source` and `extent` are set. */
bool xf_plane_index(xf_arena *arena, xf_plane *plane);

#endif
