/* Several XSpaces as one, the way XProf reads a Riegeli file: planes by name, lines by id, metadata by name.
 */
#ifndef XF_INPUT_MERGE_H
#define XF_INPUT_MERGE_H

#include "input/riegeli.h"
#include "input/spool.h"

/* Memory follows the names and lines of one plane, not its events. */
bool xf_merge_spaces(xf_arena *arena, const xf_records *spaces, xf_spool *out);

#endif
