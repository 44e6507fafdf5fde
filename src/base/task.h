/* What one call into the library carries along, reached through any of its arenas: the options, the error,
 * progress and cancellation.
 *
 * Errors are values: a function that can fail returns false or NULL after xf_fail. Only what no caller could
 * mend unwinds to the guard: no memory, a limit, cancellation. */
#ifndef XF_BASE_TASK_H
#define XF_BASE_TASK_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

#define XF_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

typedef bool xf_job(xf_arena *arena, void *data);

/* Runs `job` in the "C" locale. False if it failed or unwound, and xf_error then says why. */
bool xf_guard(xf_arena *arena, xf_job *job, void *data);

/* The options, with the default in place of every limit that was zero. */
const xplanefix_options *xf_options(const xf_arena *arena);
const xplanefix_error *xf_error(const xf_arena *arena);

/* Records the error and returns false. An argument may be the present error's message. */
XF_PRINTF(3) bool xf_fail(xf_arena *arena, xplanefix_status status, const char *format, ...);
/* Likewise, followed by ": " and the text for errno. */
XF_PRINTF(3) bool xf_fail_errno(xf_arena *arena, xplanefix_status status, const char *format, ...);
XF_PRINTF(3) _Noreturn void xf_unwind(xf_arena *arena, xplanefix_status status, const char *format, ...);
/* For when another library reports that it got no memory. */
_Noreturn void xf_out_of_memory(xf_arena *arena);

typedef enum { XF_LIMIT_INPUT_SIZE, XF_LIMIT_COUNT, XF_LIMIT_DEPTH } xf_limit;

/* Unwinds if `amount` is past the limit, naming `file`, `what` was counted, and the flag that raises it. */
void xf_check_limit(xf_arena *arena, xf_limit limit, uint64_t amount, const char *file, const char *what);

/* The same for planes and lines. An empty one is two bytes of a file, and can take a kilobyte to read. */
static inline void xf_check_tracks(xf_arena *arena, uint64_t count, const char *file) {
  xf_check_limit(arena, XF_LIMIT_COUNT, count * 50, file, "planes and lines, which count 50 each");
}

/* A line for the caller's log callback. What belongs in a report is a warning of the run instead. */
XF_PRINTF(2) void xf_log(xf_arena *arena, const char *format, ...);

/* Adds to the bytes that are expected, or that are done. Unwinds if the caller cancels; long loops that read
 * nothing call xf_progress(arena, 0) now and then. */
void xf_progress_expect(xf_arena *arena, uint64_t bytes);
void xf_progress(xf_arena *arena, uint64_t bytes);

#endif
