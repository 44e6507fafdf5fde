#include "model/pattern.h"

#include "base/str.h"
#include "model/group.h"

unsigned xf_places_matching(const xf_run *run, const xf_kernel *kernel, const char *pattern) {
  const xf_op *op = xf_op_of(run, kernel);
  const char *const texts[] = {
      kernel->name,    kernel->module,         kernel->hlo_op,
      kernel->op_name, op ? op->source : NULL, op ? op->signature : NULL,
  };
  unsigned places = 0;
  for (size_t i = 0; i < XF_COUNT(texts); i++) {
    if (!xf_is_empty(texts[i]) && xf_matches(pattern, texts[i])) places |= 1u << i;
  }
  return places;
}
