#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "input/path.h"
#include "store/staging.h"
#include "store/store.h"

typedef struct {
  const char *path;
  xf_str bytes;
} request;

static bool write_directly(xf_arena *arena, const request *job) {
  int fd = open(job->path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
  if (fd >= 0) xf_defer_close(arena, fd);
  return (fd >= 0 && xf_write_all(fd, job->bytes)) ||
         xf_fail_errno(arena, XPLANEFIX_ERROR_OUTPUT, "cannot write %s", job->path);
}

static bool holds_profile(xf_arena *arena, const char *path) {
  xf_source source;
  const xf_space *space = xf_source_open(arena, path, &source) ? xf_space_open(arena, &source) : NULL;
  return space && space->planes.count;
}

static bool write_file(xf_arena *arena, void *data) {
  const request *job = data;
  struct stat info;
  bool is_special = stat(job->path, &info) == 0 && !S_ISREG(info.st_mode);
  if (is_special || xf_equal(job->path, "/dev/stdout") || xf_equal(job->path, "/dev/stderr") ||
      xf_starts_with(job->path, "/dev/fd/")) {
    return write_directly(arena, job);
  }
  /* A link stays a link, and the file behind it is replaced. */
  const char *path = xf_path_exists(job->path) ? xf_path_real(arena, job->path) : job->path;
  if (xf_name_is_profile(xf_path_name(job->path)) || xf_name_is_profile(xf_path_name(path)) ||
      holds_profile(arena, path)) {
    return xf_fail(arena, XPLANEFIX_ERROR_USAGE,
                   "%s is a profile or has a profile's name. Write to another file", job->path);
  }
  xf_staging staging = {arena, xf_path_parent(arena, path)};
  return xf_stage_bytes(&staging, xf_path_name(path), xf_permissions_of(path), job->bytes) &&
         xf_stage_commit(&staging);
}

bool xf_write_file(xf_arena *arena, const char *path, xf_str bytes) {
  return xf_with_cleanup(arena, write_file, &(request){path, bytes});
}
