#include "xplane/cursor.h"

#include "xplane/xstat.h"

void xf_cursor_start(xf_cursor *cursor, const xf_plane *plane, const xf_line *line) {
  cursor->plane = plane;
  cursor->line = line;
  cursor->failed = false;
  cursor->reader.counts_progress = true;
  xf_reader_start(&cursor->reader, cursor->arena, plane->source, line->extent);
}

static bool decode_event(const xf_cursor *cursor, xf_str bytes, xf_event *event) {
  uint64_t type_id = 0, offset = 0, duration = 0;
  xf_wire wire = xf_wire_of(bytes);
  xf_field field;
  while (xf_wire_next(&wire, &field)) {
    if (field.number == XF_EVENT_STAT) continue;
    if (field.number == XF_EVENT_TYPE_ID) type_id = field.value;
    if (field.number == XF_EVENT_OFFSET) offset = field.value;
    if (field.number == XF_EVENT_DURATION) duration = field.value;
  }
  event->type = &cursor->plane->event_types.items[xf_id_position(&cursor->plane->event_index, type_id)];
  event->offset_ps = (int64_t)offset;
  event->start_ps = cursor->line->timestamp_ns * 1000 + offset;
  event->is_absurd = duration > XF_LONGEST_EVENT_PS;
  event->duration_ps = event->is_absurd ? 0 : (int64_t)duration;
  event->bytes = bytes;
  return !wire.damaged;
}

bool xf_cursor_next(xf_cursor *cursor, xf_event *event) {
  xf_reader *reader = &cursor->reader;
  xf_field field;
  while (xf_reader_next(reader, &field)) {
    if (field.number != XF_LINE_EVENT) continue;
    if (xf_reader_load(reader, &field) && decode_event(cursor, field.bytes, event)) return true;
    xf_reader_damage(reader);
  }
  cursor->failed = reader->failed;
  return false;
}

static void keep(xf_stats *stats, xf_stat_kind kind, const xf_value *value) {
  stats->present |= XF_STAT_BIT(kind);
  stats->values[kind] = *value;
  if (value->type == XF_VALUE_BYTES) stats->values[kind].text = (xf_str){"", 0};
}

/* Writers put a stat's id first, and most ids take one byte, so most unwanted stats need no decoding. */
static bool is_surely_unwanted(const xf_plane *plane, xf_str stat, xf_stat_set wanted) {
  const uint8_t *bytes = (const uint8_t *)stat.data;
  if (stat.size < 2 || bytes[0] != XF_XSTAT_TYPE_ID << 3 || bytes[1] >= 0x80) return false;
  return !(wanted & XF_STAT_BIT(xf_stat_type_of(plane, bytes[1])->kind));
}

void xf_cursor_stats(xf_cursor *cursor, const xf_event *event, xf_stat_set wanted, xf_stats *stats) {
  const xf_plane *plane = cursor->plane;
  wanted &= ~XF_STAT_BIT(XF_STAT_OTHER);
  stats->present = 0;
  XF_EACH (stat, event->type->stats) {
    if (wanted & XF_STAT_BIT(stat->kind)) keep(stats, stat->kind, &stat->value);
  }
  xf_wire wire = xf_wire_of(event->bytes);
  xf_field field;
  while (xf_wire_next(&wire, &field)) {
    if (field.number != XF_EVENT_STAT || is_surely_unwanted(plane, field.bytes, wanted)) continue;
    uint64_t id;
    xf_value value;
    if (!xf_xstat_decode(plane, field.bytes, &id, &value)) {
      xf_reader_damage(&cursor->reader);
      cursor->failed = true;
      return;
    }
    xf_stat_kind kind = xf_stat_type_of(plane, id)->kind;
    if (wanted & XF_STAT_BIT(kind)) keep(stats, kind, &value);
  }
}

bool xf_event_next_stat(const xf_plane *plane, xf_wire *wire, const xf_stat_type **type, xf_value *value) {
  xf_field field;
  while (xf_wire_next(wire, &field)) {
    uint64_t id;
    if (field.number != XF_EVENT_STAT) continue;
    if (!xf_xstat_decode(plane, field.bytes, &id, value)) return xf_wire_damage(wire);
    *type = xf_stat_type_of(plane, id);
    return true;
  }
  return false;
}
