#include "analysis/tensorflow.h"

#include <ctype.h>

#include "base/checked.h"
#include "base/vec.h"

enum { MOST_DIMS = 12 };

typedef struct {
  xf_str dtype;
  size_t rank;
  int64_t dims[MOST_DIMS];
} tensor;

typedef enum { OPAQUE_SIZES, MATMUL, EINSUM } size_rule;

static const struct {
  const char *pattern, *kind;
  size_rule rule;
} PRODUCTS[] = {
    {"MatMul", "dot", MATMUL},
    {"_FusedMatMul", "dot", MATMUL},
    {"BatchMatMul*", "dot", MATMUL},
    {"Einsum", "dot", EINSUM},
    {"Conv", "convolution"},
    {"Conv2D*", "convolution"},
    {"Conv3D*", "convolution"},
    {"_FusedConv2D", "convolution"},
    {"FusedConv2DBiasActivation", "convolution"},
    {"DepthwiseConv2dNative*", "convolution"},
};

/* Types of TensorFlow's own that hold no product. A `*` stands for any ending. */
static const char ORDINARY[] =
    "Abs Add AddN AddV2 All Any Apply* ArgMax ArgMin Assign* AvgPool* BatchToSpaceND BiasAdd* Broadcast* "
    "Cast Ceil ClipByValue Collective* Concat* Cos CropAndResize* Cumprod Cumsum DepthToSpace Div* "
    "Dynamic* Elu* Equal Erf Exp Expm1 Fill Floor* FusedBatchNorm* _FusedBatchNorm* Gather* Greater* "
    "Identity* InTopK* IsFinite IsInf IsNan L2Loss LRN* LeakyRelu* Less* Log Log1p LogSoftmax Logical* "
    "Max Maximum MaxPool* Mean Min Minimum MirrorPad* Mul MulNoNan Nccl* _Nccl* Neg NonMaxSuppression* "
    "NotEqual OneHot OnesLike Pack Pad PadV2 Pow Prod Random* Range RealDiv Reciprocal* Relu* Resize* "
    "ResourceApply* ResourceGather* ResourceScatter* ResourceSparseApply* Reverse* Round Rsqrt* Scatter* "
    "Segment* Select* Selu* Sigmoid* Sign Sin Slice Softmax* Softplus* SpaceToBatchND SpaceToDepth "
    "SparseSoftmaxCrossEntropyWithLogits Split* Sqrt* Square* StatelessRandom* StatelessTruncatedNormal* "
    "StridedSlice* Sub Sum Tanh* TensorScatter* Tile TopK* Transpose TruncatedNormal Unique* Unpack "
    "UnsortedSegment* Where ZerosLike";

static const struct {
  const char *tensorflow, *hlo;
  xf_math storage;
} DTYPES[] = {
    {"half", "f16", XF_MATH_F16},    {"float16", "f16", XF_MATH_F16}, {"bfloat16", "bf16", XF_MATH_BF16},
    {"float", "f32", XF_MATH_F32},   {"float32", "f32", XF_MATH_F32}, {"double", "f64", XF_MATH_F64},
    {"float64", "f64", XF_MATH_F64}, {"int8", "s8", XF_MATH_INT8},    {"qint8", "s8", XF_MATH_INT8},
};

static bool is_type_name(const char *text) {
  if (!isupper((unsigned char)*text) && *text != '_') return false;
  while (isalnum((unsigned char)*text) || *text == '_') text++;
  return !*text;
}

static const char *type_of(const char *annotation) {
  const char *colon = strchr(annotation, ':');
  return colon ? colon + 1 : annotation;
}

bool xf_is_tensorflow_op(const char *annotation) {
  const char *type = type_of(annotation);
  /* What runs under these is a whole compiled program. */
  bool is_xla = xf_starts_with(type, "Xla") || xf_starts_with(type, "_Xla");
  return is_type_name(type) && !is_xla;
}

void xf_split_tensorflow_op(xf_arena *arena, const char *annotation, const char **name, const char **type) {
  xf_str rest = xf_str_of(annotation);
  *name = xf_str_copy(arena, xf_str_cut(&rest, ':'));
  *type = type_of(annotation);
}

static bool type_fits(xf_str pattern, const char *type) {
  if (!pattern.size || pattern.data[pattern.size - 1] != '*') return xf_str_is(pattern, type);
  return strncmp(type, pattern.data, pattern.size - 1) == 0;
}

static bool is_ordinary(const char *type) {
  for (xf_str rest = xf_str_of(ORDINARY); rest.size;) {
    if (type_fits(xf_str_cut(&rest, ' '), type)) return true;
  }
  return false;
}

/* Takes the next "dtype[dims]" from a list. */
static bool read_tensor(xf_str *list, tensor *found) {
  xf_str text = xf_str_trim(xf_str_cut(list, ';'));
  if (text.size && text.data[0] == '(') xf_str_cut(&text, '(');
  *found = (tensor){xf_str_cut(&text, '[')};
  if (xf_str_find(text, "]") < 0) return false;
  for (xf_str dims = xf_str_cut(&text, ']'); dims.size;) {
    uint64_t dim;
    if (found->rank == MOST_DIMS || !xf_str_to_uint(xf_str_trim(xf_str_cut(&dims, ',')), &dim) ||
        dim > INT64_MAX)
      return false;
    found->dims[found->rank++] = (int64_t)dim;
  }
  return true;
}

static int64_t dim_from_end(const tensor *of, size_t back) {
  return back <= of->rank ? of->dims[of->rank - back] : 1;
}

/* The profile does not say which operand is transposed, so every reading that fits must give the same count.
 */
static int64_t matmul_flops(const tensor *a, const tensor *b) {
  if (a->rank < 2 || b->rank < 2) return XF_UNKNOWN_AMOUNT;
  int64_t batch = 1, flops = XF_UNKNOWN_AMOUNT;
  for (size_t back = 3; back <= XF_MAX(a->rank, b->rank); back++)
    batch = xf_mul(batch, XF_MAX(dim_from_end(a, back), dim_from_end(b, back)));
  for (size_t k_of_a = 1; k_of_a <= 2; k_of_a++) {
    for (size_t k_of_b = 1; k_of_b <= 2; k_of_b++) {
      if (dim_from_end(a, k_of_a) != dim_from_end(b, k_of_b)) continue;
      int64_t each = xf_mul(xf_mul(dim_from_end(a, 1), dim_from_end(a, 2)), dim_from_end(b, 3 - k_of_b));
      int64_t count = xf_mul(2, xf_mul(batch, each));
      if (flops >= 0 && count != flops) return XF_UNKNOWN_AMOUNT;
      flops = count;
    }
  }
  return flops;
}

/* Sizes by label; the dimensions of an ellipsis take the labels from 0 up, counted from its end. */
static bool read_labels(xf_str labels, const tensor *of, int64_t sizes[128]) {
  bool has_ellipsis = xf_str_find(labels, "...") >= 0;
  size_t named = labels.size - (has_ellipsis ? 3 : 0), dim = 0;
  if (named > of->rank || (!has_ellipsis && named != of->rank)) return false;
  for (size_t at = 0; at < labels.size; at++) {
    if (has_ellipsis && labels.data[at] == '.') {
      for (size_t left = of->rank - named; left > 0 && dim < of->rank; left--) sizes[left] = of->dims[dim++];
      has_ellipsis = false;
      at += 2;
    } else if (isalpha((unsigned char)labels.data[at]) && dim < of->rank) {
      sizes[(int)labels.data[at]] = of->dims[dim++];
    } else {
      return false;
    }
  }
  return true;
}

static int64_t einsum_flops(const char *equation, const tensor *a, const tensor *b) {
  xf_str rest = xf_str_of(equation);
  if (rest.size && rest.data[0] == '(') xf_str_cut(&rest, '(');
  xf_str inputs = xf_str_cut(&rest, '-');
  xf_str first = xf_str_cut(&inputs, xf_str_find(inputs, ",") >= 0 ? ',' : ';');
  int64_t of_a[128] = {0}, of_b[128] = {0}, flops = 2;
  if (!read_labels(first, a, of_a) || !read_labels(inputs, b, of_b)) return XF_UNKNOWN_AMOUNT;
  for (int label = 1; label < 128; label++) {
    /* A label of one operand alone that is not in the result is summed before the product. */
    bool is_in_product =
        (of_a[label] && of_b[label]) || !isalpha(label) || memchr(rest.data, label, rest.size);
    if (is_in_product && (of_a[label] || of_b[label]))
      flops = xf_mul(flops, XF_MAX(of_a[label], of_b[label]));
  }
  return flops;
}

static void read_storage(xf_tensorflow_op *op, xf_str shapes) {
  /* A convolution's gradient has a vector of sizes among its operands, whose type is in no row. */
  for (tensor operand; shapes.size && !op->storage_type;) {
    read_tensor(&shapes, &operand);
    for (size_t i = 0; i < XF_COUNT(DTYPES); i++) {
      if (!xf_str_is(operand.dtype, DTYPES[i].tensorflow)) continue;
      op->storage_type = DTYPES[i].hlo;
      op->storage = DTYPES[i].storage;
    }
  }
}

static void read_sizes(xf_tensorflow_op *op, size_rule rule, xf_str shapes, const char *equation) {
  tensor a, b;
  if (rule == EINSUM && *equation && !strpbrk(equation, ",;"))
    *op = (xf_tensorflow_op){XF_NO, .signature = op->signature};
  if (op->has_product == XF_NO || !read_tensor(&shapes, &a) || !read_tensor(&shapes, &b)) return;
  if (rule == MATMUL) op->flops = matmul_flops(&a, &b);
  if (rule == EINSUM) op->flops = einsum_flops(equation, &a, &b);
  if (op->flops > 0 && xf_str_find(a.dtype, "complex") >= 0) op->flops = xf_mul(op->flops, 4);
}

xf_tensorflow_op xf_tensorflow_op_read(xf_arena *arena, const char *type, const char *shapes,
                                       const char *equation) {
  xf_tensorflow_op op = {.flops = XF_UNKNOWN_AMOUNT};
  op.signature =
      xf_format(arena, "%s%s%s%s%s", type, *equation ? " " : "", equation, *shapes ? " " : "", shapes);
  for (size_t i = 0; i < XF_COUNT(PRODUCTS); i++) {
    if (!type_fits(xf_str_of(PRODUCTS[i].pattern), type)) continue;
    op.has_product = XF_YES;
    op.kind = PRODUCTS[i].kind;
    read_storage(&op, xf_str_of(shapes));
    read_sizes(&op, PRODUCTS[i].rule, xf_str_of(shapes), equation);
    return op;
  }
  return is_ordinary(type) ? (xf_tensorflow_op){XF_NO, .signature = op.signature} : op;
}
