/* A folder that --xla_dump_to wrote, and which of its modules are the profile's. */
#ifndef XF_ANALYSIS_DUMP_H
#define XF_ANALYSIS_DUMP_H

#include "base/str.h"

typedef struct xf_dump xf_dump;

typedef struct {
  const char *path;
  xf_str bytes;  /* with a terminator after them */
  bool is_proto; /* an HloProto; otherwise HLO text */
  bool is_sure;  /* the dumped module is certainly the profile's, not just consistent with it */
} xf_dumped_hlo;

/* Reads a module as it was before optimisation, from .hlo.pb if that is there, or else from .txt. `module`
 * and `program_id` are as in the model. False, with no error to report, if `dump` is NULL, has no such file,
 * or holds another build's module under that name. */
bool xf_dump_before_optimizations(xf_arena *arena, const xf_dump *dump, const char *module,
                                  const char *program_id, xf_dumped_hlo *hlo);

#endif
