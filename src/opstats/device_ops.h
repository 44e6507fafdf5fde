/* The GPUs' op metrics: the time, FLOPs and bytes of each op, and the idle time. */
#ifndef XF_OPSTATS_DEVICE_OPS_H
#define XF_OPSTATS_DEVICE_OPS_H

#include "opstats/host_side.h"
#include "opstats/op_catalog.h"

/* Of one host. */
typedef struct {
  XF_VEC(struct xf_op_totals) ops;
  uint64_t total_ps, op_ps;
} xf_device_ops;

/* XProf divides every op's FLOPs by one peak. So they are scaled by `peak_flops` over the peak of their own
 * math type, unless it is 0. */
xf_device_ops xf_device_ops_of(xf_arena *arena, const xf_analysis *analysis, const xf_op_catalog *catalog,
                               size_t host, const xf_host_side *side, double peak_flops);

/* Of `count` hosts, added up. */
Xf__Pb__OpMetricsDb *xf_device_op_table(xf_arena *arena, const xf_device_ops *hosts, size_t count);

#endif
