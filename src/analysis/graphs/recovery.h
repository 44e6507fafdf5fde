/* Gives the kernels inside CUDA graphs back to their instructions. */
#ifndef XF_ANALYSIS_GRAPHS_RECOVERY_H
#define XF_ANALYSIS_GRAPHS_RECOVERY_H

#include "analysis/graphs/schedule.h"

/* Moves events from the work of their sites, which has no op, to new work that has one. */
bool xf_recover_graphs(xf_arena *arena, xf_analysis *analysis);

#endif
