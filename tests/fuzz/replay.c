/* Gives a target every file of a folder, without libFuzzer. */
#include <glob.h>
#include <stdio.h>

#include "harness.h"

int main(int count, char **arguments) {
  EXPECT(count == 2);
  xf_arena *arena = xf_arena_root(NULL);
  glob_t files;
  EXPECT(!glob(xf_format(arena, "%s/*", arguments[1]), 0, NULL, &files));
  for (size_t i = 0; i < files.gl_pathc; i++) {
    fprintf(stderr, "%s\n", files.gl_pathv[i]);
    xf_str bytes = read_fixture(arena, files.gl_pathv[i]);
    /* A copy has no terminator that would hide a read past the end. */
    LLVMFuzzerTestOneInput(xf_copy(arena, bytes.data, bytes.size), bytes.size);
  }
  globfree(&files);
  xf_arena_free(arena);
  return 0;
}
