#include "analysis/roles.h"

#include "hlo/matrix.h"

/* A nameless kernel counts as a helper only beside a product that takes this many times as long. */
enum { HELPER_RATIO = 3 };

bool xf_is_generated(const xf_op_facts *facts) {
  return facts && facts->matrix && facts->matrix->launches != XF_LAUNCHES_ANY &&
         facts->matrix->launches != XF_LAUNCHES_NOTHING;
}

static xf_part part_by_name(xf_role role) {
  static const xf_part parts[] = {[XF_ROLE_UNKNOWN] = XF_PART_UNKNOWN,
                                  [XF_ROLE_PRODUCT] = XF_PART_PRODUCT,
                                  [XF_ROLE_HELPER] = XF_PART_HELPER,
                                  [XF_ROLE_ORDINARY] = XF_PART_OTHER};
  return parts[role];
}

/* The longest of the op's kernels with that role. */
static xf_kernel *longest(const xf_analysis *analysis, const xf_op_facts *facts, xf_part role) {
  XF_EACH (index, facts->kernels) {
    if (analysis->run.kernels.items[*index].role == role) return &analysis->run.kernels.items[*index];
  }
  return NULL;
}

static void share_out_product(xf_analysis *analysis, const xf_op_facts *facts) {
  xf_kernel *product = longest(analysis, facts, XF_PART_PRODUCT);
  if (!product) product = longest(analysis, facts, XF_PART_UNKNOWN);
  /* A tiny product may be left to an elementwise kernel. Beside a known helper, it was more probably lost. */
  if (!product && !longest(analysis, facts, XF_PART_HELPER))
    product = longest(analysis, facts, XF_PART_OTHER);
  if (product) product->role = XF_PART_PRODUCT;
  XF_EACH (index, facts->kernels) {
    xf_kernel *kernel = &analysis->run.kernels.items[*index];
    bool is_minor = product && kernel->time_ns <= product->time_ns / HELPER_RATIO;
    if (kernel->role == XF_PART_OTHER || (kernel->role == XF_PART_UNKNOWN && is_minor))
      kernel->role = XF_PART_HELPER;
  }
}

static void assign_in_op(xf_analysis *analysis, const xf_op *op, const xf_op_facts *facts) {
  bool is_generated = xf_is_generated(facts);
  XF_EACH (index, facts->kernels) {
    xf_kernel *kernel = &analysis->run.kernels.items[*index];
    if (analysis->kernel_facts[*index].best_fit == XF_UNSURE) continue;
    if (op->is_matrix == XF_NO && (is_generated || kernel->role != XF_PART_PRODUCT))
      kernel->role = XF_PART_OTHER;
    if (op->is_matrix == XF_YES && is_generated && facts->kernels.count == 1) kernel->role = XF_PART_PRODUCT;
  }
  if (op->is_matrix == XF_YES) share_out_product(analysis, facts);
}

void xf_assign_roles(xf_analysis *analysis) {
  for (size_t i = 0; i < analysis->run.kernels.count; i++) {
    analysis->run.kernels.items[i].role = part_by_name(analysis->kernel_facts[i].name->role);
  }
  for (size_t i = 0; i < analysis->run.ops.count; i++)
    assign_in_op(analysis, &analysis->run.ops.items[i], &analysis->op_facts[i]);
}
