/* The rows of XProf's Kernel Stats, with our verdicts. */
#ifndef XF_OPSTATS_KERNEL_REPORTS_H
#define XF_OPSTATS_KERNEL_REPORTS_H

#include "opstats/op_catalog.h"
#include "proto/op_stats.pb-c.h"

typedef XF_VEC(Xf__Pb__KernelReport *) xf_kernel_reports;

/* What the rows say of each kernel of the run. It is the same on every host. */
typedef struct xf_kernel_labels xf_kernel_labels;

const xf_kernel_labels *xf_kernel_labels_of(xf_arena *arena, const xf_analysis *analysis,
                                            const xf_op_catalog *catalog, bool marks);

/* One row for each kernel and launch size, over the host's GPUs. */
xf_kernel_reports xf_kernel_reports_of(xf_arena *arena, const xf_kernel_labels *labels,
                                       const xf_host_analysis *host);

/* The rows of `count` hosts, longest first. Like XProf, it keeps each host's rows apart. */
Xf__Pb__KernelStatsDb *xf_kernel_table(xf_arena *arena, const xf_kernel_reports *hosts, size_t count);

/* The line on the Overview that says how to read the table. */
const char *xf_overview_line(xf_arena *arena, const xf_analysis *analysis, bool marks);

#endif
