/* Indices, taken out in the order of their times, and of the indices themselves at equal times. */
#ifndef XF_TIMELINE_HEAP_H
#define XF_TIMELINE_HEAP_H

#include <stdbool.h>
#include <stdint.h>

#include "base/vec.h"

typedef struct {
  uint64_t time;
  size_t index;
} xf_timed;

/* All zero is an empty one. items[0] is the earliest. */
typedef XF_VEC(xf_timed) xf_heap;

static inline bool xf_timed_before(xf_timed a, xf_timed b) {
  return a.time != b.time ? a.time < b.time : a.index < b.index;
}

static inline void xf_heap_push(xf_arena *arena, xf_heap *heap, xf_timed item) {
  size_t at = heap->count;
  (void)XF_PUSH(arena, *heap);
  for (; at > 0 && xf_timed_before(item, heap->items[(at - 1) / 2]); at = (at - 1) / 2) {
    heap->items[at] = heap->items[(at - 1) / 2];
  }
  heap->items[at] = item;
}

/* The heap must not be empty. */
static inline xf_timed xf_heap_pop(xf_heap *heap) {
  xf_timed first = heap->items[0], last = heap->items[--heap->count];
  size_t at = 0;
  for (size_t child = 1; child < heap->count; at = child, child = 2 * at + 1) {
    if (child + 1 < heap->count && xf_timed_before(heap->items[child + 1], heap->items[child])) child++;
    if (!xf_timed_before(heap->items[child], last)) break;
    heap->items[at] = heap->items[child];
  }
  heap->items[at] = last;
  return first;
}

#endif
