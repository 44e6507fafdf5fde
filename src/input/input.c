#include "input/input.h"

#include "base/parallel.h"
#include "input/archive.h"
#include "input/files.h"
#include "input/format.h"
#include "input/merge.h"
#include "input/path.h"
#include "input/riegeli.h"
#include "input/spool.h"

static bool add_archive(xf_arena *arena, xf_input *input, const xf_source *source) {
  xf_archive *archive = xf_archive_open(arena, source, NULL, 0);
  if (!archive) return false;
  if (xf_archive_runs_left(archive) > 1) {
    return xf_fail(arena, XPLANEFIX_ERROR_INPUT, "%s is an archive of %zu runs. Give one run at a time",
                   source->name, xf_archive_runs_left(archive));
  }
  xf_input run = {0};
  if (!xf_archive_next(archive, arena, &run)) return false;
  XF_EACH (file, run.files) *XF_PUSH(arena, input->files) = *file;
  return true;
}

bool xf_input_add_memory(xf_arena *arena, xf_input *input, const char *name, xf_str bytes) {
  const char *label = xf_is_empty(name) ? "profile" : xf_strdup(arena, name);
  xf_source source = xf_source_of_memory(label, bytes.data ? bytes : xf_str_of(""));
  if (!input->path) input->path = label;
  if (!input->name) input->name = xf_name_stem(arena, xf_path_name(label));
  if (xf_format_is_archive(arena, &source)) {
    if (!add_archive(arena, input, &source)) return false;
  } else {
    xf_input_file *file = xf_files_add(arena, input, xf_path_name(label), label);
    file->stored = source;
    file->is_open = true;
  }
  xf_files_tell_hosts_apart(arena, input);
  return true;
}

const char *xf_input_origin(xf_arena *arena, const xf_input *input) {
  return input->files.count && input->files.items[0].path ? xf_path_real(arena, input->path) : NULL;
}

bool xf_input_open(xf_arena *arena, xf_input *input) {
  if (!input->files.count) return xf_fail(arena, XPLANEFIX_ERROR_USAGE, "no profile was given");
  XF_EACH (file, input->files) {
    if (!file->is_open && !xf_source_open(arena, file->path, &file->stored)) return false;
    file->is_open = true;
  }
  return true;
}

static bool decompress(xf_arena *arena, xf_source *source, xf_format_kind format) {
  xf_spool spool;
  if (!xf_spool_start(arena, source->memory != NULL, &spool)) return false;
  xf_arena *scratch = xf_arena_child(arena);
  xf_stream *stream = xf_format_unpack(scratch, source, format);
  bool ok = stream && xf_spool_drain(&spool, stream);
  xf_arena_free(scratch);
  *source = xf_spool_source(&spool, source->name);
  return ok;
}

static bool merge_riegeli(xf_arena *arena, const xf_source *file, xf_source *space) {
  xf_arena *unmerged = xf_arena_child(arena);
  xf_records records;
  if (!xf_riegeli_read(unmerged, file, &records)) return false;
  if (records.count == 1) {
    *space = records.items[0];
    return true;
  }
  xf_spool spool;
  bool ok =
      xf_spool_start(arena, file->memory != NULL, &spool) && xf_merge_spaces(unmerged, &records, &spool);
  xf_arena_free(unmerged);
  *space = xf_spool_source(&spool, file->name);
  return ok;
}

bool xf_input_unpack(xf_arena *arena, xf_input_file *file) {
  /* A download may add a layer of compression to a file that had one. */
  enum { MOST_LAYERS = 2 };
  file->unpacked = file->stored;
  xf_format_kind format;
  for (int layers = 0;; layers++) {
    if (!xf_format_of(arena, &file->unpacked, &format)) return false;
    if (!xf_format_is_compressed(format) || layers == MOST_LAYERS) break;
    if (!decompress(arena, &file->unpacked, format)) return false;
  }
  xf_check_limit(arena, XF_LIMIT_INPUT_SIZE, file->unpacked.size, file->label, "bytes");
  return true;
}

static bool load(xf_arena *arena, void *data, size_t index) {
  xf_input_file *file = &((xf_input *)data)->files.items[index];
  if (file->is_loaded) return true;
  xf_format_kind format;
  if (!xf_input_unpack(arena, file) || !xf_format_of(arena, &file->unpacked, &format)) return false;
  file->source = file->unpacked;
  file->is_riegeli = format == XF_FORMAT_RIEGELI;
  if (file->is_riegeli) {
    file->is_loaded = merge_riegeli(arena, &file->unpacked, &file->source);
  } else if (format == XF_FORMAT_PLAIN) {
    file->is_loaded = xf_format_refuse_others(arena, &file->source);
  } else {
    xf_fail(arena, XPLANEFIX_ERROR_INPUT, "%s is an archive where a profile should be. Unpack it first",
            file->label);
  }
  return file->is_loaded;
}

bool xf_input_load(xf_arena *arena, xf_input *input) {
  return xf_input_open(arena, input) && xf_parallel(arena, input->files.count, load, input);
}
