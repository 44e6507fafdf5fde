/* TensorFlow's ops outside XLA, of which a profile has the type, and sometimes the operands' shapes. */
#ifndef XF_ANALYSIS_TENSORFLOW_H
#define XF_ANALYSIS_TENSORFLOW_H

#include "base/str.h"
#include "base/verdict.h"

/* Whether an annotation names an op, as "model/dense/MatMul:MatMul" or, run eagerly, as "MatMul". */
bool xf_is_tensorflow_op(const char *annotation);
void xf_split_tensorflow_op(xf_arena *arena, const char *annotation, const char **name, const char **type);

typedef struct {
  xf_answer has_product;    /* unknown for a type that we do not know */
  const char *kind;         /* "dot", "convolution" or NULL */
  const char *storage_type; /* as HLO spells it; or NULL */
  xf_math storage;
  int64_t flops; /* negative unless the shapes leave only one answer */
  const char *signature;
} xf_tensorflow_op;

/* `shapes` reads "(half[128,784];half[784,10])". It and `equation` may be empty. */
xf_tensorflow_op xf_tensorflow_op_read(xf_arena *arena, const char *type, const char *shapes,
                                       const char *equation);

#endif
