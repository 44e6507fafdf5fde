/* What to change, and what it would save. */
#ifndef XF_ANALYSIS_FINDINGS_FINDINGS_H
#define XF_ANALYSIS_FINDINGS_FINDINGS_H

#include "analysis/analysis.h"

/* Fills run.findings, largest saving first, and run.summary.saving_ns. Verdicts must be final, and ops and
 * kernels in their final order. It reads nothing else of the summary, and serves a run without kernels too.
 */
void xf_find(xf_arena *arena, xf_analysis *analysis);

#endif
