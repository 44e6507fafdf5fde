/* libarchive, reading from our streams and sources. It opens no path and starts no program. */
#ifndef XF_INPUT_LIBARCHIVE_H
#define XF_INPUT_LIBARCHIVE_H

#include "input/stream.h"

/* As a stream, it gives the data of the present member. */
typedef struct xf_libarchive xf_libarchive;

typedef struct {
  const char *name;
  const char
      *same_as; /* the earlier member that it is a hard link to, or NULL. Both hold until the next one */
  bool is_file, is_link;
  bool is_verbatim; /* its bytes lie in the source as they are, at `offset` */
  uint64_t offset, size;
} xf_member;

/* A tar, or a zip, which needs a source. NULL on failure. */
xf_libarchive *xf_libarchive_of_stream(xf_stream *stream);
xf_libarchive *xf_libarchive_of_source(xf_arena *arena, const xf_source *source);

/* False on failure. At the end the member's name is NULL. */
bool xf_libarchive_next(xf_libarchive *library, xf_member *member);
/* Of the present member. */
xf_stream *xf_libarchive_data(xf_libarchive *library, const char *name);

/* Undoes xz or bzip2. NULL on failure. */
xf_stream *xf_libarchive_decode(xf_stream *packed);

#endif
