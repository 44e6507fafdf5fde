#include "input/libarchive.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <stdio.h>

#include "base/checked.h"

struct xf_libarchive {
  xf_stream data;
  const char *name;
  struct archive *archive;
  struct archive_entry *entry; /* ours, since libarchive does not check that it got its own */
  xf_stream *stream;           /* NULL when reading `source` */
  xf_source source;
  uint64_t position, data_total;
  char *buffer;
  bool input_failed; /* and has recorded a better message than libarchive's */
  locale_t utf8;
};

static la_ssize_t give_bytes(struct archive *archive, void *data, const void **bytes) {
  (void)archive;
  xf_libarchive *self = data;
  *bytes = self->buffer;
  ptrdiff_t got;
  if (self->stream) {
    got = self->stream->read(self->stream, self->buffer, XF_STREAM_BLOCK);
  } else {
    /* Small, since most reads are for one header. */
    got = (ptrdiff_t)XF_MIN(XF_STREAM_BLOCK / 8, self->source.size - self->position);
    if (got && !xf_source_read(self->data.arena, &self->source, self->position, (size_t)got, self->buffer))
      got = -1;
    if (got > 0) self->position += (uint64_t)got;
  }
  if (got < 0) self->input_failed = true;
  return got;
}

static la_int64_t seek(struct archive *archive, void *data, la_int64_t offset, int whence) {
  (void)archive;
  xf_libarchive *self = data;
  uint64_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? self->position : self->source.size;
  uint64_t target = base + (uint64_t)offset;
  if (target > self->source.size) return ARCHIVE_FATAL;
  self->position = target;
  return (la_int64_t)target;
}

static la_int64_t skip(struct archive *archive, void *data, la_int64_t size) {
  (void)archive;
  xf_libarchive *self = data;
  uint64_t skipped = XF_MIN((uint64_t)size, self->source.size - self->position);
  self->position += skipped;
  return (la_int64_t)skipped;
}

static bool fail(xf_libarchive *self, const char *name) {
  if (self->input_failed) return false;
  if (archive_errno(self->archive) == ENOMEM) xf_out_of_memory(self->data.arena);
  const char *cause = archive_error_string(self->archive);
  return xf_fail(self->data.arena, XPLANEFIX_ERROR_INPUT,
                 "%s is cut short, damaged or packed in a way that we cannot read (%s)", name,
                 cause ? cause : "no cause is given");
}

static ptrdiff_t read_data(xf_stream *stream, void *into, size_t size) {
  xf_libarchive *self = (xf_libarchive *)stream;
  xf_progress(stream->arena, 0);
  la_ssize_t got = archive_read_data(self->archive, into, size);
  if (got < 0) {
    fail(self, stream->name);
    return -1;
  }
  self->data_total += (uint64_t)got;
  xf_stream_check_growth(stream, (uint64_t)archive_filter_bytes(self->archive, -1), self->data_total);
  return got;
}

static void end(void *data) {
  xf_libarchive *self = data;
  archive_entry_free(self->entry);
  archive_read_free(self->archive);
  if (self->utf8) freelocale(self->utf8);
}

static xf_libarchive *start(xf_arena *arena, const char *name, xf_stream *stream) {
  xf_libarchive *self = XF_NEW(arena, xf_libarchive);
  *self = (xf_libarchive){{read_data, arena, name}, name, .stream = stream};
  self->buffer = xf_alloc_raw(arena, XF_STREAM_BLOCK);
  self->archive = archive_read_new();
  if (!self->archive) xf_out_of_memory(arena);
  xf_defer(arena, end, self);
  self->entry = archive_entry_new2(self->archive);
  if (!self->entry) xf_out_of_memory(arena);
  archive_read_set_read_callback(self->archive, give_bytes);
  if (archive_read_set_callback_data(self->archive, self) != ARCHIVE_OK) xf_out_of_memory(arena);
  return self;
}

static xf_libarchive *open_archive(xf_libarchive *self) {
  if (archive_read_open1(self->archive) == ARCHIVE_OK) return self;
  fail(self, self->name);
  return NULL;
}

static xf_libarchive *open_members(xf_libarchive *self) {
  /* libarchive converts names to the thread's locale, and in "C" it drops those that are not ASCII. */
  self->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
  if (archive_read_support_format_tar(self->archive) != ARCHIVE_OK) xf_out_of_memory(self->data.arena);
  return open_archive(self);
}

xf_libarchive *xf_libarchive_of_stream(xf_stream *stream) {
  return open_members(start(stream->arena, stream->name, stream));
}

xf_libarchive *xf_libarchive_of_source(xf_arena *arena, const xf_source *source) {
  xf_libarchive *self = start(arena, source->name, NULL);
  self->source = *source;
  archive_read_set_seek_callback(self->archive, seek);
  archive_read_set_skip_callback(self->archive, skip);
  if (archive_read_support_format_zip_seekable(self->archive) != ARCHIVE_OK) xf_out_of_memory(arena);
  return open_members(self);
}

static void describe_member(const xf_libarchive *self, struct archive_entry *entry, xf_member *member) {
  const char *name = archive_entry_pathname(entry);
  member->name = name ? name : archive_entry_pathname_utf8(entry);
  member->same_as = archive_entry_hardlink(entry);
  member->is_file = archive_entry_filetype(entry) == AE_IFREG;
  member->is_link = archive_entry_filetype(entry) == AE_IFLNK;
  member->size = (uint64_t)XF_MAX(archive_entry_size(entry), 0);
  member->offset = (uint64_t)archive_filter_bytes(self->archive, 0);
  member->is_verbatim = !self->stream && archive_entry_sparse_count(entry) == 0 &&
                        (archive_format(self->archive) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR &&
                        member->offset <= self->source.size &&
                        member->size <= self->source.size - member->offset;
}

/* A compressed stream has its checksum after the archive's last block. */
static bool read_to_end(xf_libarchive *self) {
  for (uint64_t total = 0; self->stream;) {
    ptrdiff_t got = self->stream->read(self->stream, self->buffer, XF_STREAM_BLOCK);
    if (got <= 0) return got == 0;
    total += (uint64_t)got;
    xf_check_limit(self->data.arena, XF_LIMIT_INPUT_SIZE, total, self->name, "bytes after the archive's end");
  }
  return true;
}

bool xf_libarchive_next(xf_libarchive *self, xf_member *member) {
  *member = (xf_member){0};
  xf_progress(self->data.arena, 0);
  locale_t before = uselocale(self->utf8);
  int result = archive_read_next_header2(self->archive, self->entry);
  bool has_member = result == ARCHIVE_OK || result == ARCHIVE_WARN;
  if (has_member) describe_member(self, self->entry, member);
  uselocale(before);
  if (result == ARCHIVE_EOF) return read_to_end(self);
  /* A member without a name might be one of a run's hosts. */
  return (has_member && member->name) || fail(self, self->name);
}

xf_stream *xf_libarchive_data(xf_libarchive *self, const char *name) {
  self->data.name = name;
  return &self->data;
}

xf_stream *xf_libarchive_decode(xf_stream *packed) {
  xf_libarchive *self = start(packed->arena, packed->name, packed);
  /* Where a filter is not built in, libarchive warns, and would start a program for it. */
  if (archive_read_support_filter_xz(self->archive) != ARCHIVE_OK ||
      archive_read_support_filter_bzip2(self->archive) != ARCHIVE_OK ||
      archive_read_support_format_raw(self->archive) != ARCHIVE_OK) {
    fail(self, self->name);
    return NULL;
  }
  xf_member member;
  if (!open_archive(self) || !xf_libarchive_next(self, &member)) return NULL;
  return &self->data;
}
