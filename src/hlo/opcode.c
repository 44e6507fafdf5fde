#include "hlo/opcode.h"

#include <stdlib.h>

#include "base/vec.h"

typedef struct {
  const char *spelling;
  xf_opcode_family family;
} opcode_row;

static const opcode_row OPCODES[] = {{"", XF_FAMILY_OTHER},
#define ROW(name, spelling, family) {spelling, XF_FAMILY_##family},
                                     XF_OPCODES(ROW)
#undef ROW
};

static int compare_spelling(const void *spelling, const void *row) {
  return strcmp(spelling, ((const opcode_row *)row)->spelling);
}

xf_opcode xf_opcode_named(const char *spelling) {
  const opcode_row *row = bsearch(spelling, OPCODES, XF_COUNT(OPCODES), sizeof *row, compare_spelling);
  return row ? (xf_opcode)(row - OPCODES) : XF_HLO_OTHER;
}

xf_opcode_family xf_opcode_family_of(xf_opcode opcode) { return OPCODES[opcode].family; }
