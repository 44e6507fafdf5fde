/* Files appear whole or not at all: each is written under a temporary name, and renamed once all are ready.
 * Freeing the arena takes back what was not renamed, the folders that stayed empty, and the lock. */
#ifndef XF_STORE_STAGING_H
#define XF_STORE_STAGING_H

#include <sys/types.h>

#include "base/vec.h"
#include "input/spool.h"

/* All zero means those of any new file. */
typedef struct {
  bool is_known;
  mode_t mode;
  uid_t owner;
  gid_t group;
} xf_permissions;

/* Takes NULL, and a path that leads nowhere. */
xf_permissions xf_permissions_of(const char *path);

typedef struct {
  xf_arena *arena;
  const char *folder;
  bool is_locked; /* so that what a kill leaves behind may be swept by the next holder of the lock */
  XF_VEC(struct xf_staged *) files;
} xf_staging;

bool xf_make_folders(xf_arena *arena, const char *path);
/* Waits for the other holders. False, with no error, if the folder is not there or was removed meanwhile. */
bool xf_lock_folder(xf_arena *arena, const char *folder, bool to_write);

/* Writes through `spool`, until xf_stage_end. */
bool xf_stage_begin(xf_staging *staging, const char *name, xf_permissions permissions, xf_spool *spool);
bool xf_stage_end(xf_staging *staging, xf_spool *spool);
bool xf_stage_bytes(xf_staging *staging, const char *name, xf_permissions permissions, xf_str bytes);
/* False, with no error, where the file system has no links. */
bool xf_stage_link(xf_staging *staging, const char *name, const char *target);
/* Renames them in the order in which they were staged. */
bool xf_stage_commit(xf_staging *staging);

/* Whether a writer that held the lock left it. */
bool xf_name_is_leftover(const char *name);
/* A file that is not there is no failure. */
bool xf_remove_file(xf_arena *arena, const char *folder, const char *name);

/* Runs a job in an arena that is freed even if the job unwinds, so that no lock or temporary file outlives
 * it. */
bool xf_with_cleanup(xf_arena *arena, xf_job *job, void *data);

#endif
