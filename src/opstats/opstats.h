/* An analysed run as XProf's OpStats, serialized: the same bytes every time. */
#ifndef XF_OPSTATS_OPSTATS_H
#define XF_OPSTATS_OPSTATS_H

#include "analysis/analysis.h"

typedef struct {
  xf_str all_hosts;
  xf_str *hosts; /* beside analysis->hosts. The only host of a run shares the bytes of all_hosts */
} xf_op_stats;

/* With `marks`, the names of matrix kernels carry their verdicts, and a line on the Overview explains them.
 * It reads the profiles' events again, so it can fail. */
bool xf_op_stats_build(xf_arena *arena, const xf_analysis *analysis, bool marks, xf_op_stats *result);

#endif
