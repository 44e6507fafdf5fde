/* The report page's tables. */
#ifndef XF_REPORT_PAGE_RUN_TABLES_H
#define XF_REPORT_PAGE_RUN_TABLES_H

#include "base/buffer.h"
#include "model/group.h"

void xf_put_groups_table(xf_buffer *out, const xf_run *run, xf_grouping by);
void xf_put_ops_table(xf_buffer *out, const xf_run *run);
void xf_put_kernels_table(xf_buffer *out, const xf_run *run);

#endif
