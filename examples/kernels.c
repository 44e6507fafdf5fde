/* Prints the verdict on each kernel of the runs under a path. It is C and C++ alike.
 *
 *   cc kernels.c -o kernels $(pkg-config --cflags --libs xplanefix) */
#include <stdio.h>
#include <xplanefix.h>

static const char *kernel_text(const xplanefix_report *report, long long kernel, const char *key) {
  char place[96];
  snprintf(place, sizeof place, "runs/0/kernels/%lld/%s", kernel, key);
  xplanefix_value value;
  xplanefix_report_get(report, place, &value, NULL);
  return value.type == XPLANEFIX_STRING ? value.string : "-";
}

static xplanefix_status print_kernels(xplanefix_run *run, xplanefix_error *error) {
  xplanefix_report *report;
  xplanefix_value kernels = {XPLANEFIX_NULL, 0, 0, NULL};
  xplanefix_status status = xplanefix_report_new(NULL, &report, error);
  if (!status) status = xplanefix_report_add(report, run, error);
  if (!status) status = xplanefix_report_get(report, "runs/0/kernels", &kernels, error);
  for (long long i = 0; i < kernels.integer; i++) {
    printf("%s\t%s\t%s\n", kernel_text(report, i, "uses_tensor_core"), kernel_text(report, i, "math_type"),
           kernel_text(report, i, "name"));
  }
  xplanefix_report_free(report);
  return status;
}

int main(int argc, char **argv) {
  xplanefix_error error;
  xplanefix_search *search;
  xplanefix_status status = xplanefix_search_new(NULL, &search, &error);
  if (!status) status = xplanefix_search_add(search, argc > 1 ? argv[1] : ".", &error);
  while (!status) {
    xplanefix_run *run;
    status = xplanefix_search_next(search, NULL, &run, &error);
    if (!run) break;
    if (!status) status = print_kernels(run, &error);
    xplanefix_run_free(run);
  }
  if (status) fprintf(stderr, "%s\n", error.message);
  xplanefix_search_free(search);
  return status ? 2 : 0;
}
