/* libxplanefix: which arithmetic a GPU profile really ran, and corrected OpStats for XProf. */
#ifndef XPLANEFIX_H
#define XPLANEFIX_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum xplanefix_status {
  XPLANEFIX_OK = 0,
  XPLANEFIX_ERROR_USAGE = 1,    /* an argument makes no sense */
  XPLANEFIX_ERROR_INPUT = 2,    /* a file is missing, damaged or of another kind */
  XPLANEFIX_ERROR_OUTPUT = 3,   /* a file could not be written */
  XPLANEFIX_ERROR_MEMORY = 4,   /* the system gave no more memory */
  XPLANEFIX_ERROR_LIMIT = 5,    /* one of the limits in xplanefix_options was passed */
  XPLANEFIX_ERROR_CANCELLED = 6 /* the progress callback asked to stop */
} xplanefix_status;

/* The caller owns it, so that reporting an error needs no memory. */
typedef struct xplanefix_error {
  xplanefix_status status;
  char message[1020];
} xplanefix_error;

/* Zero it and set `size` to its sizeof. Every zero means the default. */
typedef struct xplanefix_options {
  size_t size;
  const char *xla_dump; /* a folder that --xla_dump_to wrote */
  const char *ncu;      /* a CSV export of Nsight Compute */
  const char *device;   /* a device file */
  /* Both callbacks may come from any of the call's threads, one at a time. */
  void (*log)(void *user, const char *message);
  /* Bytes of profile read so far, and in all. Return non-zero to cancel. */
  int (*progress)(void *user, uint64_t done, uint64_t total);
  void *user;
  uint64_t max_memory;     /* bytes held by one handle or call */
  uint64_t max_input_size; /* bytes of one profile after decompression */
  uint64_t max_count;      /* archive members, or planes, lines or names of one profile */
  uint32_t max_depth;      /* nesting of folders, messages and HLO computations */
  uint32_t threads;        /* the default is one */
  uint32_t flags;
  uint32_t reserved;
} xplanefix_options;

#ifdef __cplusplus
}
#endif

#endif
