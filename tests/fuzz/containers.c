/* Compressed files and archives, from memory and from a file. */
#include <stdio.h>

#include "harness.h"

/* A tar header with a wrong sum is not read at all. */
static void mend_tar_sums(char *bytes, size_t size) {
  enum { HEADER = 512, SUM_AT = 148, MAGIC_AT = 257 };
  for (char *header = bytes; size >= HEADER; header += HEADER, size -= HEADER) {
    if (memcmp(header + MAGIC_AT, "ustar", 5) != 0) continue;
    memset(header + SUM_AT, ' ', 8);
    unsigned sum = 0;
    for (size_t i = 0; i < HEADER; i++) sum += (uint8_t)header[i];
    snprintf(header + SUM_AT, 7, "%06o", sum & 0777777);
  }
}

static void search_file(xf_arena *arena, xf_str bytes) {
  xplanefix_options options = tight_options();
  xplanefix_search *search;
  xplanefix_error error;
  EXPECT(!xplanefix_search_new(&options, &search, &error));
  succeeded(xplanefix_search_add(search, write_file(arena, scratch_folder(arena), "input", bytes), &error),
            &error);
  for (;;) {
    xplanefix_run *run;
    bool is_found = succeeded(xplanefix_search_next(search, NULL, &run, &error), &error);
    if (!run) break;
    if (is_found) save_and_load(arena, report_of(arena, run));
    xplanefix_run_free(run);
  }
  xplanefix_search_free(search);
}

void fuzz(xf_arena *arena, xf_str input) {
  char *bytes = xf_copy(arena, input.data, input.size);
  mend_tar_sums(bytes, input.size);
  report_of(arena, run_of(arena, NULL, (xf_str){bytes, input.size}));
  search_file(arena, (xf_str){bytes, input.size});
}
