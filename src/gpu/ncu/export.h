/* What the readers of Nsight Compute's layouts share. */
#ifndef XF_GPU_NCU_EXPORT_H
#define XF_GPU_NCU_EXPORT_H

#include "base/map.h"
#include "gpu/ncu.h"

typedef struct {
  xf_arena *arena;
  xf_ncu_launches launches;
  xf_map names;
} xf_ncu_export;

/* What a column or a metric's row tells of a launch. */
typedef enum {
  XF_NCU_NOTHING,
  XF_NCU_COUNTER,
  XF_NCU_GRID,
  XF_NCU_BLOCK,
  XF_NCU_REGISTERS,
  XF_NCU_CC,
} xf_ncu_fact;

typedef struct {
  xf_ncu_fact fact;
  xf_counter counter;
} xf_ncu_metric;

xf_ncu_metric xf_ncu_metric_named(xf_str name);
/* A value that cannot be read, such as "n/a", is absent, not zero. */
void xf_ncu_record(xf_ncu_launch *launch, xf_ncu_metric metric, xf_str unit, xf_str value);
xf_ncu_launch *xf_ncu_add_launch(xf_ncu_export *out, xf_str name);

/* Whether a heading is `words`, which are in lower case, whatever its case and spacing. */
bool xf_ncu_heading_is(xf_str heading, const char *words);

/* Each adds the launches that it finds. */
void xf_ncu_read_csv(xf_ncu_export *out, xf_str text);
void xf_ncu_read_printed(xf_ncu_export *out, xf_str text);

#endif
