#include "report/page/plot.h"

#include <math.h>

#include "base/checked.h"
#include "base/map.h"
#include "report/format.h"
#include "report/page/labels.h"
#include "report/page/markup.h"

enum {
  WIDTH = 1040,
  MARGIN = 16,
  AXIS_LEFT = 72,
  LEAST_HEIGHT = 420,
  LINE = 18,
  COLOURS = 8, /* of runs, in plot.css */
  MOST_POINTS = 2000,
  MOST_ROOFS = 40,
  MOST_LABELS = 8,
  LABEL_COLUMNS = 32,
};

/* Decimal logarithms of the least and the most. */
typedef struct {
  double low, high;
} range;

typedef struct {
  xf_arena *arena;
  xf_buffer body;
  xf_roofline plot; /* cut to what is drawn */
  range x, y;
  xf_label_room room;
  double bottom; /* of all that is drawn so far */
} canvas;

static double x_of(const canvas *self, double intensity) {
  xf_box area = self->room.area;
  return area.left +
         (log10(intensity) - self->x.low) / (self->x.high - self->x.low) * (area.right - area.left);
}

static double y_of(const canvas *self, double rate) {
  xf_box area = self->room.area;
  return area.bottom - (log10(rate) - self->y.low) / (self->y.high - self->y.low) * (area.bottom - area.top);
}

static void include(range *axis, double value) {
  if (value <= 0) return;
  axis->low = fmin(axis->low, log10(value));
  axis->high = fmax(axis->high, log10(value));
}

/* Every point and ridge, and enough beside them that both the slope and the flat of a roof show. */
static void choose_ranges(canvas *self) {
  self->x = self->y = (range){INFINITY, -INFINITY};
  XF_EACH (point, self->plot.points) {
    include(&self->x, point->intensity);
    include(&self->y, point->rate);
    include(&self->y, point->attainable);
  }
  XF_EACH (roof, self->plot.roofs) {
    include(&self->y, roof->peak);
    if (roof->bandwidth) include(&self->x, roof->peak / roof->bandwidth);
  }
  double wide = (self->x.high - self->x.low) * 0.04, tall = (self->y.high - self->y.low) * 0.04;
  self->x = (range){self->x.low - 0.5 - wide, self->x.high + 0.4 + wide};
  self->y = (range){self->y.low - 0.4 - tall, self->y.high + 0.2 + tall};
}

/* Readable, and cut to `columns` at the front, since names differ at their ends. */
static const char *fitted(xf_arena *arena, const char *text, size_t columns) {
  text = xf_readable(arena, text);
  if (xf_text_columns(text) <= columns) return text;
  const char *start = text + strlen(text) - XF_MIN(strlen(text), columns - 3);
  while (((unsigned char)*start & 0xc0) == 0x80) start++;
  return xf_format(arena, "...%s", start);
}

static void put_text(canvas *self, const char *css_class, double x, double y, const char *text) {
  xf_putf(&self->body, "<text class=\"%s\" x=\"%.1f\" y=\"%.1f\">%s</text>\n", css_class, x, y,
          xf_markup(self->arena, text));
}

static void put_line(canvas *self, const char *css_class, xf_segment line) {
  xf_putf(&self->body, "<path class=\"%s\" d=\"M%.1f %.1fL%.1f %.1f\"/>\n", css_class, line.x1, line.y1,
          line.x2, line.y2);
}

static void put_tick(canvas *self, bool is_rate, double value) {
  xf_box area = self->room.area;
  double shown = is_rate ? value / 1e12 : value;
  const char *text = shown >= 1000 && shown < 1e6 ? xf_show_count(self->arena, llround(shown))
                                                  : xf_format(self->arena, "%g", shown);
  if (is_rate) {
    double y = y_of(self, value);
    put_line(self, "grid", (xf_segment){area.left, y, area.right, y});
    put_text(self, "tick end", area.left - 7, y + 4, text);
  } else {
    double x = x_of(self, value);
    put_line(self, "grid", (xf_segment){x, area.top, x, area.bottom});
    put_text(self, "tick middle", x, area.bottom + LINE, text);
  }
}

static void put_ticks(canvas *self, bool is_rate, range axis) {
  static const double steps[] = {1, 2, 5};
  double decades = axis.high - axis.low;
  size_t step_count = decades <= 4.5 ? XF_COUNT(steps) : 1;
  for (int decade = (int)floor(axis.low); decade <= axis.high; decade += (int)ceil(decades / 10)) {
    for (size_t i = 0; i < step_count; i++) {
      double place = decade + log10(steps[i]);
      if (place >= axis.low && place <= axis.high) put_tick(self, is_rate, steps[i] * pow(10, decade));
    }
  }
}

static void put_axes(canvas *self) {
  xf_box area = self->room.area;
  put_ticks(self, false, self->x);
  put_ticks(self, true, self->y);
  xf_putf(&self->body, "<path class=\"frame\" d=\"M%.1f %.1fV%.1fH%.1f\"/>\n", area.left, area.top,
          area.bottom, area.right);
  put_text(self, "axis middle", (area.left + area.right) / 2, area.bottom + 2 * LINE + 4,
           "Arithmetic intensity (FLOP per byte, estimated)");
  xf_putf(
      &self->body,
      "<text class=\"axis middle\" transform=\"translate(%d %.1f) rotate(-90)\">Achieved TFLOP/s</text>\n",
      MARGIN + 2, (area.top + area.bottom) / 2);
  self->bottom = area.bottom + 3 * LINE;
}

/* With one run, colours tell math types apart, and with several, runs. */
static const char *colour(const canvas *self, size_t run, xf_math math) {
  if (self->plot.runs->count > 1) return xf_format(self->arena, "run%zu", run % COLOURS);
  return math ? xf_math_name(math) : "untyped";
}

/* What tells this GPU from the others, with a space after it, where there are others. */
static const char *gpu_prefix(const canvas *self, const xf_roof *roof) {
  static const char *const makers[] = {"NVIDIA ", "Tesla ", "GeForce ", "AMD ", "Instinct "};
  if (!self->plot.has_several_gpus) return "";
  const char *name = roof->gpu;
  for (size_t i = 0; i < XF_COUNT(makers); i++) {
    if (xf_starts_with(name, makers[i])) name += strlen(makers[i]);
  }
  size_t size = 0;
  while (name[size] && name[size] != '(' && !(strchr(" -", name[size]) && strcspn(name, "0123456789") < size))
    size++;
  const char *model = xf_str_copy(self->arena, xf_str_trim((xf_str){name, size}));
  return xf_format(self->arena, "%s ", fitted(self->arena, model, 14));
}

static const char *roof_name(const canvas *self, const xf_roof *roof) {
  xf_buffer types = {self->arena};
  for (xf_math math = XF_MATH_F64; math < XF_MATH_COUNT; math++) {
    if (roof->types & XF_MATH_BIT(math)) xf_putf(&types, "%s%s", types.size ? "/" : "", xf_math_label(math));
  }
  const char *kind = roof->is_measured ? " measured" : roof->is_scalar ? " CUDA cores" : "";
  return xf_format(self->arena, "%s%s%s %s", gpu_prefix(self, roof),
                   fitted(self->arena, types.size ? types.data : "peak", 16), kind,
                   xf_show_rate(self->arena, roof->peak));
}

static const char *roof_colour(const canvas *self, const xf_roof *roof) {
  if (self->plot.runs->count > 1 && !self->plot.has_several_gpus) return "untyped";
  return colour(self, roof->run, (xf_math)(31 - __builtin_clz(roof->types)));
}

static void put_obstacle(canvas *self, const char *css_class, xf_segment line) {
  put_line(self, css_class, line);
  *XF_PUSH(self->arena, self->room.lines) = line;
}

/* Names stand to the right of the plot, each as near to its roof as those above and below it allow. */
static void put_peaks(canvas *self) {
  xf_box area = self->room.area;
  double least_y = area.top;
  size_t left = self->plot.roofs.count;
  XF_EACH (roof, self->plot.roofs) {
    left--;
    if (!roof->peak) continue;
    const char *paint = roof_colour(self, roof);
    double y = y_of(self, roof->peak),
           x = roof->bandwidth ? x_of(self, roof->peak / roof->bandwidth) : area.left;
    put_obstacle(self, xf_format(self->arena, "roof %s%s", paint, roof->is_measured ? " measured" : ""),
                 (xf_segment){x, y, area.right, y});
    double name_y = fmin(fmax(y, least_y), area.bottom - (double)left * XF_LABEL_HEIGHT);
    least_y = name_y + XF_LABEL_HEIGHT;
    put_line(self, xf_format(self->arena, "leader %s", paint),
             (xf_segment){area.right, y, area.right + 12, name_y});
    put_text(self, xf_format(self->arena, "label peak %s", paint), area.right + 16, name_y + 4,
             roof_name(self, roof));
  }
}

typedef struct {
  const xf_roof *roof;
  xf_segment line;
} slope;

typedef XF_VEC(slope) slopes;

/* One for each bandwidth, up to the highest roof that has it. */
static slopes put_slopes(canvas *self) {
  slopes drawn = {0};
  XF_EACH (roof, self->plot.roofs) {
    bool is_new = roof->bandwidth > 0;
    XF_EACH (other, drawn) {
      is_new &= other->roof->bandwidth != roof->bandwidth || other->roof->is_measured != roof->is_measured;
    }
    if (!is_new) continue;
    double from = fmax(pow(10, self->x.low), pow(10, self->y.low) / roof->bandwidth);
    double to =
        fmin(pow(10, self->x.high), (roof->peak ? roof->peak : pow(10, self->y.high)) / roof->bandwidth);
    if (from >= to) continue;
    xf_segment line = {x_of(self, from), y_of(self, from * roof->bandwidth), x_of(self, to),
                       y_of(self, to * roof->bandwidth)};
    const char *paint = self->plot.has_several_gpus ? roof_colour(self, roof) : "untyped";
    put_obstacle(self, xf_format(self->arena, "roof %s%s", paint, roof->is_measured ? " measured" : ""),
                 line);
    *XF_PUSH(self->arena, drawn) = (slope){roof, line};
  }
  return drawn;
}

static bool put_label(canvas *self, const char *css_class, xf_disc target, const char *text) {
  xf_label label;
  if (!xf_place_label(&self->room, target, text, &label)) return false;
  put_line(self, "leader untyped", label.leader);
  put_text(self, css_class, label.box.left, label.box.bottom - 4, text);
  return true;
}

static void label_slopes(canvas *self, slopes drawn) {
  XF_EACH (each, drawn) {
    xf_segment line = each->line;
    const char *text = xf_format(self->arena, "%s%s%s", gpu_prefix(self, each->roof),
                                 each->roof->is_measured ? "measured " : "",
                                 xf_show_bandwidth(self->arena, each->roof->bandwidth));
    xf_disc on_line = {line.x1 + (line.x2 - line.x1) * 0.7, line.y1 + (line.y2 - line.y1) * 0.7, 0};
    if (!put_label(self, "label bandwidth", on_line, text))
      *XF_PUSH(self->arena, self->plot.notes) =
          xf_format(self->arena, "A slope without a label is %s.", text);
  }
}

static void put_marker(canvas *self, xf_disc disc, xf_bound bound, const char *css_class,
                       const char *inside) {
  if (bound == XF_BOUND_MEMORY) {
    double r = disc.radius;
    xf_putf(&self->body, "<path class=\"%s\" d=\"M%.1f %.1fl%.1f %.1f %.1f %.1f %.1f %.1fz\">%s</path>\n",
            css_class, disc.x - r, disc.y, r, -r, r, r, -r, r, inside);
    return;
  }
  xf_putf(&self->body, "<circle class=\"%s%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\">%s</circle>\n", css_class,
          bound == XF_BOUND_UNKNOWN ? " hollow" : "", disc.x, disc.y, disc.radius, inside);
}

static const char *tooltip(const canvas *self, const xf_point *point) {
  xf_arena *arena = self->arena;
  const xf_op *op = point->op;
  xf_buffer text = {arena};
  xf_putf(&text, "<title>%s", xf_markup(arena, point->label));
  if (self->plot.runs->count > 1)
    xf_putf(&text, " in %s", xf_markup(arena, self->plot.run_labels[point->run]));
  if (op->signature) xf_putf(&text, "\n%s", xf_markup(arena, op->signature));
  xf_putf(&text, "\n%s in %s", xf_show_time(arena, point->time_ns),
          xf_show_counted(arena, (int64_t)point->op_count, "op"));
  if (op->source) xf_putf(&text, ", %s", xf_markup(arena, op->source));
  xf_putf(&text, "\n%s at %s FLOP/byte", xf_show_rate(arena, point->rate),
          xf_show_intensity(arena, point->intensity));
  if (op->passes > 1) xf_putf(&text, ", counting %s passes", xf_show_count(arena, op->passes));
  xf_putf(&text, "\n%s", xf_bound_name(point->bound));
  if (point->attainable)
    xf_putf(&text, ", at %s of its roof",
            xf_markup(arena, xf_show_percent(arena, point->rate / point->attainable)));
  xf_putf(&text, "\nTensor Cores: %s</title>",
          xf_show_verdict(arena, op->uses_tensor_core, op->confidence, op->math_type));
  return text.data;
}

/* The largest first, so that none hides a smaller one. */
static void put_points(canvas *self) {
  XF_EACH (point, self->plot.points) {
    double share = (double)point->time_ns / (double)self->plot.points.items[0].time_ns;
    xf_disc disc = {x_of(self, point->intensity), y_of(self, point->rate), fmax(3.5, 14 * sqrt(share))};
    *XF_PUSH(self->arena, self->room.discs) = disc;
    const char *css_class =
        xf_format(self->arena, "point %s", colour(self, point->run, point->op->math_type));
    put_marker(self, disc, point->bound, css_class, tooltip(self, point));
  }
}

/* Each run's largest point, and then the largest of all. A name is written once for a run and math type. */
static void label_points(canvas *self) {
  xf_map named = {0};
  bool *run_is_named = XF_NEW_ARRAY(self->arena, bool, self->plot.runs->count);
  size_t tried = 0;
  for (int round = 0; round < 2; round++) {
    for (size_t i = 0; i < self->plot.points.count && tried < MOST_LABELS; i++) {
      const xf_point *point = &self->plot.points.items[i];
      if (round == 0 && run_is_named[point->run]) continue;
      run_is_named[point->run] = true;
      const char *key = xf_format(self->arena, "%zu %d %s", point->run, point->op->math_type, point->label);
      size_t *slot = xf_map_slot(self->arena, &named, xf_str_of(key));
      if (*slot != XF_NONE) continue;
      *slot = tried++;
      const char *paint = self->plot.runs->count > 1 ? colour(self, point->run, XF_MATH_UNKNOWN) : "ink";
      put_label(self, xf_format(self->arena, "label op %s", paint), self->room.discs.items[i],
                fitted(self->arena, point->label, LABEL_COLUMNS));
    }
  }
}

static void put_legend_entry(canvas *self, double *x, xf_bound shape, const char *paint, const char *text) {
  text = fitted(self->arena, text, 60);
  double width = (double)xf_text_columns(text) * XF_LABEL_ADVANCE + 34;
  if (*x + width > WIDTH) {
    *x = MARGIN;
    self->bottom += LINE;
  }
  put_marker(self, (xf_disc){*x + 6, self->bottom + LINE - 4, 5}, shape,
             xf_format(self->arena, "key %s", paint), "");
  put_text(self, "label legend", *x + 16, self->bottom + LINE, text);
  *x += width;
}

static void put_legend(canvas *self) {
  double x = MARGIN;
  size_t runs = self->plot.runs->count;
  bool has_type[XF_MATH_COUNT] = {false}, has_bound[XF_BOUND_COMPUTE + 1] = {false};
  XF_EACH (point, self->plot.points) has_type[point->op->math_type] = has_bound[point->bound] = true;
  for (size_t run = 0; runs > 1 && run < runs; run++)
    put_legend_entry(self, &x, XF_BOUND_COMPUTE, colour(self, run, XF_MATH_UNKNOWN),
                     self->plot.run_labels[run]);
  for (xf_math math = XF_MATH_UNKNOWN; runs == 1 && math < XF_MATH_COUNT; math++) {
    if (has_type[math])
      put_legend_entry(self, &x, XF_BOUND_COMPUTE, colour(self, 0, math),
                       math ? xf_math_label(math) : "type unknown");
  }
  x += 2 * MARGIN;
  for (xf_bound bound = XF_BOUND_UNKNOWN; bound <= XF_BOUND_COMPUTE; bound++) {
    if (has_bound[bound]) put_legend_entry(self, &x, bound, "untyped", xf_bound_name(bound));
  }
  self->bottom += LINE + 6;
}

/* SVG does not wrap text. */
static void put_paragraph(canvas *self, const char *text) {
  enum { COLUMNS = 145 };
  xf_str rest = xf_str_of(xf_readable(self->arena, text));
  while (rest.size) {
    size_t size = XF_MIN(rest.size, COLUMNS);
    const char *space = size < rest.size ? memrchr(rest.data, ' ', size) : NULL;
    if (space) size = (size_t)(space - rest.data) + 1;
    while (((unsigned char)rest.data[size] & 0xc0) == 0x80) size++;
    self->bottom += LINE;
    put_text(self, "note", MARGIN, self->bottom, xf_str_copy(self->arena, (xf_str){rest.data, size}));
    rest = (xf_str){rest.data + size, rest.size - size};
  }
}

static void keep_at_most(canvas *self, size_t *count, size_t most, const char *what) {
  if (*count <= most) return;
  *XF_PUSH(self->arena, self->plot.notes) =
      xf_format(self->arena, "Only the %s %s of %s are drawn.", xf_show_count(self->arena, (int64_t)most),
                what, xf_show_count(self->arena, (int64_t)*count));
  *count = most;
}

static void put_chart(canvas *self) {
  keep_at_most(self, &self->plot.points.count, MOST_POINTS, "longest points");
  keep_at_most(self, &self->plot.roofs.count, MOST_ROOFS, "highest roofs");
  size_t columns = 0;
  XF_EACH (roof, self->plot.roofs) {
    if (roof->peak) columns = XF_MAX(columns, xf_text_columns(roof_name(self, roof)));
  }
  double height = fmax(LEAST_HEIGHT, (double)self->plot.roofs.count * XF_LABEL_HEIGHT);
  double right = WIDTH - 2 * MARGIN - (double)columns * XF_LABEL_ADVANCE;
  self->room.area = (xf_box){AXIS_LEFT, self->bottom + MARGIN, right, self->bottom + MARGIN + height};
  choose_ranges(self);
  put_axes(self);
  slopes drawn = put_slopes(self);
  put_peaks(self);
  put_points(self);
  label_points(self);
  label_slopes(self, drawn);
  put_legend(self);
  put_paragraph(
      self,
      "Matrix ops only; a point's area is its time. Bytes are estimates from shapes, not measured traffic.");
}

static void put_heading(canvas *self) {
  const xf_runs *runs = self->plot.runs;
  const char *subject = xf_show_counted(self->arena, (int64_t)runs->count, "run");
  if (runs->count == 1) subject = self->plot.run_labels[0];
  if (runs->count == 1 && runs->items[0].devices.count)
    subject = xf_format(self->arena, "%s on %s", subject, xf_show_devices(self->arena, runs->items));
  self->bottom = 2 * MARGIN;
  put_text(self, "heading", MARGIN, self->bottom - 4,
           xf_format(self->arena, "Roofline of %s", fitted(self->arena, subject, 90)));
}

void xf_put_plot(xf_buffer *out, const xf_roofline *roofline, bool stands_alone) {
  xf_arena *arena = out->arena;
  canvas self = {.arena = arena, .body = {arena}, .plot = *roofline, .room = {arena}};
  self.plot.notes = (xf_strings){0};
  XF_EACH (note, roofline->notes) *XF_PUSH(arena, self.plot.notes) = *note;
  if (stands_alone) put_heading(&self);
  if (roofline->points.count) put_chart(&self);
  XF_EACH (note, self.plot.notes) put_paragraph(&self, *note);

  double height = self.bottom + MARGIN;
  xf_putf(out,
          "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"roofline\" role=\"img\" aria-label=\"Roofline\" "
          "width=\"%d\" height=\"%.0f\" viewBox=\"0 0 %d %.0f\">\n",
          WIDTH, height, WIDTH, height);
  if (stands_alone)
    xf_putf(out, "<style>\n%s</style>\n<rect class=\"paper\" width=\"100%%\" height=\"100%%\"/>\n",
            xf_plot_css);
  xf_put_bytes(out, xf_buffer_text(&self.body), self.body.size);
  xf_put(out, "</svg>\n");
}
