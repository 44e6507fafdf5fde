/* Which folder holds a run's correction. */
#ifndef XF_STORE_PLACE_H
#define XF_STORE_PLACE_H

#include "input/input.h"

typedef struct {
  const char *folder;
  /* NULL if the profiles lie in the folder. Otherwise it is ours, made for the run that this names. */
  const char *origin;
  bool is_beside; /* the input, so that paths to it are relative and the two can be moved together */
} xf_place;

/* `output` is a log folder, or NULL. Nothing is made. */
bool xf_place_of(xf_arena *arena, xf_input *input, const char *output, xf_place *place);
/* Whether the run may have a folder that is not its own: it is unused, or was made for this run. */
bool xf_place_is_free(xf_arena *arena, const xf_place *place);
/* The way from the folder to a file. */
const char *xf_place_path_to(xf_arena *arena, const xf_place *place, const char *path);
/* The folders that may have been made for a folder's profiles by other commands: each alone, or merged. */
xf_strings xf_side_folders_of(xf_arena *arena, const xf_input *input);
/* The folder in which a run's files lie, or NULL if they lie in none or in several. */
const char *xf_home_of(xf_arena *arena, const xf_input *input);

#endif
