/* The self time of calls that nest on one thread. While calls come in the order of their starts, as profilers
 * save them, memory follows only their depth. */
#ifndef XF_TIMELINE_NESTING_H
#define XF_TIMELINE_NESTING_H

#include "timeline/heap.h"
#include "xplane/cursor.h"

typedef struct {
  uint64_t start, end;
} xf_span;

static inline xf_span xf_span_of(const xf_event *event) {
  uint64_t end = event->start_ps + (uint64_t)event->duration_ps;
  return (xf_span){event->start_ps, end < event->start_ps ? UINT64_MAX : end};
}

static inline uint64_t xf_span_length(xf_span span) { return span.end - span.start; }

static inline bool xf_span_holds(xf_span outer, xf_span inner) {
  return outer.start <= inner.start && inner.end <= outer.end;
}

static inline uint64_t xf_span_overlap(xf_span a, xf_span b) {
  uint64_t start = a.start > b.start ? a.start : b.start, end = a.end < b.end ? a.end : b.end;
  return start < end ? end - start : 0;
}

typedef struct {
  uint64_t count, time_ps, self_ps;
} xf_call_totals;

static inline void xf_call_totals_merge(xf_call_totals *totals, const xf_call_totals *more) {
  totals->count += more->count;
  totals->time_ps += more->time_ps;
  totals->self_ps += more->self_ps;
}

typedef struct {
  xf_span span;
  size_t row, order;
  uint64_t children_ps;
} xf_call;

/* Start with all zero. */
typedef struct {
  bool sorts;        /* set by the caller: keep every call, and put them in order at the end */
  bool out_of_order; /* the totals are of no use: start again with `sorts` */
  XF_VEC(xf_call_totals) rows;
  xf_span whole; /* from the first start to the last end */
  size_t calls;
  uint64_t last_start;
  XF_VEC(xf_call) open, kept;
  xf_heap ends;
} xf_nesting;

/* Counts a call in rows.items[row]. Rows are numbered from 0 by the caller. */
void xf_nesting_add(xf_arena *arena, xf_nesting *nesting, xf_span span, size_t row);
void xf_nesting_finish(xf_arena *arena, xf_nesting *nesting);

#endif
