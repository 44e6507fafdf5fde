/* The report as one page that opens offline. */
#ifndef XF_REPORT_HTML_H
#define XF_REPORT_HTML_H

#include "base/buffer.h"
#include "model/model.h"

/* `by` is "scope", "source" or "module" to add a table of those groups, or NULL. */
void xf_put_html_report(xf_buffer *out, const xf_runs *runs, const char *by);

#endif
