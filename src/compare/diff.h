/* What changed between two runs, and why. One execution is compared with one, so the runs need not be equally
 * long, and ops are matched by what they are, since HLO's numbering changes between builds. */
#ifndef XF_COMPARE_DIFF_H
#define XF_COMPARE_DIFF_H

#include "base/buffer.h"
#include "model/model.h"

/* The ops of one run that stand for one thing, such as the same product in 48 layers; or a kernel without an
 * op. */
typedef struct {
  xf_indices ops, kernels;
  const char *label;     /* its op_name, or failing that whatever names it best */
  const char *source;    /* or NULL */
  const char *signature; /* or NULL */
  int64_t executions, time_ns;
  double ns_per_execution; /* NAN if unknown */
  const xf_kernel *kernel; /* the one that speaks for it: its longest product. NULL if this side is empty */
  int64_t product_time_ns, tensor_core_time_ns, unknown_time_ns;
  int64_t math_time_ns[XF_MATH_COUNT]; /* of its kernels that are or may be products */
  int64_t alignment_bytes;             /* the least that its products' names state */
  bool is_matrix, is_misaligned;
} xf_side;

typedef enum {
  XF_CAUSE_ADDED,
  XF_CAUSE_REMOVED,
  XF_CAUSE_VERDICT,
  XF_CAUSE_MATH_TYPE,
  XF_CAUSE_ALIGNMENT,
  XF_CAUSE_SHAPE,
  XF_CAUSE_KERNEL,
  XF_CAUSE_HELPERS,
  XF_CAUSE_TIME, /* it is clearly slower or faster, and nothing above explains it */
} xf_cause_kind;

typedef struct {
  xf_cause_kind kind;
  const char *before, *after; /* a few words each, or kernel names; or NULL */
} xf_cause;

typedef struct {
  xf_side before, after;
  const char *matched_by;  /* NULL if one side is empty */
  XF_VEC(xf_cause) causes; /* none if it is unchanged */
  double effect_ns;        /* the time that the change adds to AFTER; negative if it saves some */
} xf_pair;

typedef struct {
  const xf_run *before, *after;
  XF_VEC(xf_pair) pairs;                      /* those with a cause first, largest effect first */
  size_t changed;                             /* how many have one */
  xf_strings notes;                           /* what limits the comparison */
  xf_strings new_findings, resolved_findings; /* codes */
} xf_diff;

/* The result points into both runs. */
xf_diff xf_diff_runs(xf_arena *arena, const xf_run *before, const xf_run *after);
void xf_put_diff_json(xf_buffer *out, const xf_diff *diff);

const char *xf_cause_name(xf_cause_kind kind);

#endif
