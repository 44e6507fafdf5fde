/* Host ops and tf.function calls as XProf's messages, by name. These point to the texts of `ops`. */
#ifndef XF_OPSTATS_HOST_TABLES_H
#define XF_OPSTATS_HOST_TABLES_H

#include "opstats/message.h"
#include "timeline/host_ops.h"

Xf__Pb__OpMetricsDb *xf_host_op_table(xf_arena *arena, const xf_host_ops *ops);
Xf__Pb__TfFunctionDb *xf_tf_function_table(xf_arena *arena, const xf_host_ops *ops);

#endif
