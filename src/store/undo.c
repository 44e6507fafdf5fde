/* Removes what the record says we wrote, where it is still what we wrote. */
#include <unistd.h>

#include "input/files.h"
#include "input/path.h"
#include "store/caches.h"
#include "store/staging.h"
#include "store/survey.h"

typedef struct {
  xf_arena *arena; /* of the result */
  const char *folder;
  bool dry_run;
  xf_undo_result *result;
} undoer;

static bool remove_ours(xf_arena *arena, const undoer *self, const char *name) {
  if (!xf_path_exists(xf_path_join(arena, self->folder, name))) return true;
  const char *copy = xf_strdup(self->arena, name);
  *XF_PUSH(self->arena, self->result->removed) = copy;
  return self->dry_run || xf_remove_file(arena, self->folder, name);
}

static void keep(xf_arena *arena, const undoer *self, const char *name, const char *reason) {
  if (!xf_path_exists(xf_path_join(arena, self->folder, name))) return;
  const char *sentence = xf_format(self->arena, "%s stays: %s.", name, reason);
  *XF_PUSH(self->arena, self->result->kept) = sentence;
}

/* XProf makes its suggestions from our OpStats, and adds our hosts' files up when another host arrives. */
static bool has_caches_made_from_ours(xf_arena *arena, const xf_record *record, const xf_listing *listing) {
  XF_EACH (name, listing->others) {
    xf_str host;
    xf_cache_kind kind = xf_cache_kind_of(*name, &host);
    if (kind == XF_CACHE_OF_OP_STATS) return true;
    if (kind == XF_CACHE_OP_STATS && !xf_entry_named(&record->files, *name)) return true;
  }
  XF_EACH (name, listing->profiles) {
    if (!xf_entry_named(&record->hosts, xf_name_host(arena, *name))) return true;
  }
  return false;
}

/* Without a stamp XProf discards all its caches by itself. */
static bool restore_stamp(xf_arena *arena, const undoer *self, const xf_record *record,
                          const xf_listing *listing) {
  if (!xf_equal(xf_stamp_read(arena, self->folder), XF_STAMP)) {
    keep(arena, self, XF_STAMP_NAME, "XProf wrote it");
    return true;
  }
  if (!record->previous_stamp || has_caches_made_from_ours(arena, record, listing))
    return remove_ours(arena, self, XF_STAMP_NAME);
  if (self->dry_run) return true;
  xf_staging staging = {arena, self->folder, .is_locked = true};
  xf_permissions permissions = xf_permissions_of(xf_path_join(arena, self->folder, XF_STAMP_NAME));
  permissions.mode = record->previous_stamp_mode;
  return xf_stage_bytes(&staging, XF_STAMP_NAME, permissions, xf_str_of(record->previous_stamp)) &&
         xf_stage_commit(&staging);
}

static bool remove_recorded(xf_arena *arena, const undoer *self, const xf_record *record,
                            const xf_listing *listing) {
  XF_EACH (file, record->files) {
    if (!xf_entry_is_intact(arena, self->folder, file)) {
      keep(arena, self, file->name, "it is no longer what we wrote");
    } else if (!remove_ours(arena, self, file->name)) {
      return false;
    }
  }
  if (!restore_stamp(arena, self, record, listing)) return false;
  XF_EACH (profile, record->placed) {
    if (!xf_placed_is_spare(arena, self->folder, profile)) {
      keep(arena, self, profile->name, "it may be the last copy of that profile");
    } else if (!remove_ours(arena, self, profile->name)) {
      return false;
    }
  }
  return remove_ours(arena, self, XF_RECORD_NAME);
}

/* Each goes only if it is empty. A log folder that the user named stays. */
static void remove_made_folders(xf_arena *arena, const char *folder) {
  const char *real = xf_path_real(arena, folder), *logdir = xf_path_logdir(arena, real);
  if (rmdir(real) != 0 || !logdir) return;
  rmdir(xf_path_join(arena, logdir, "plugins/profile"));
  rmdir(xf_path_join(arena, logdir, "plugins"));
  if (xf_ends_with(logdir, XF_SIDE_SUFFIX)) rmdir(logdir);
}

static bool undo_under_lock(xf_arena *arena, void *data) {
  const undoer *self = data;
  if (!xf_lock_folder(arena, self->folder, !self->dry_run)) return true;
  xf_record record;
  xf_listing listing;
  xf_record_state found = xf_record_read(arena, self->folder, &record);
  if (found == XF_RECORD_FAILED || !xf_list_folder(arena, self->folder, true, &listing)) return false;
  if (found == XF_RECORD_DAMAGED) {
    return xf_fail(arena, XPLANEFIX_ERROR_INPUT,
                   "%s/" XF_RECORD_NAME
                   " is damaged, so our files cannot be told from others. "
                   "Correct the run again, and then undo",
                   self->folder);
  }
  XF_EACH (name, listing.others) {
    if (xf_name_is_leftover(*name) && !remove_ours(arena, self, *name)) return false;
  }
  if (found == XF_RECORD_READ && !remove_recorded(arena, self, &record, &listing)) return false;
  if (!self->dry_run && (record.origin || xf_ends_with(self->folder, XF_SIDE_SUFFIX)))
    remove_made_folders(arena, self->folder);
  return true;
}

/* A file that lay alone when it was corrected may have company by now, or may have been compressed. */
static bool was_corrected_at_home(xf_arena *arena, const xf_input *input, const char *home) {
  xf_record record;
  if (xf_record_read(arena, home, &record) != XF_RECORD_READ) return false;
  return input->kind == XF_FROM_FOLDER ||
         (record.hosts.count == 1 && xf_equal(record.hosts.items[0].name, input->files.items[0].host));
}

bool xf_undo(xf_arena *arena, xf_input *input, const char *output, bool dry_run, xf_undo_result *result) {
  xf_place place;
  if (!xf_place_of(arena, input, output, &place)) return false;
  *result = (xf_undo_result){place.folder};
  xf_strings others = output ? (xf_strings){0} : xf_side_folders_of(arena, input);
  const char *home = output || !place.origin ? NULL : xf_home_of(arena, input);
  if (home && was_corrected_at_home(arena, input, home)) *XF_PUSH(arena, others) = home;

  undoer self = {arena, place.folder, dry_run, result};
  if (!xf_with_cleanup(arena, undo_under_lock, &self)) return false;
  XF_EACH (folder, others) {
    if (xf_equal(*folder, place.folder) || !xf_path_is_folder(*folder)) continue;
    if (!result->removed.count) result->folder = *folder;
    self.folder = *folder;
    if (!xf_with_cleanup(arena, undo_under_lock, &self)) return false;
  }
  return true;
}
