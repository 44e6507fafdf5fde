/* unfused-attention: attention written as two products and a softmax, whose scores all go through memory. Its
 * kernels may each use Tensor Cores well and still take several times as long as one fused kernel. */
#include "analysis/findings/finder.h"

#define LEAST_SHARE_OF_RUN 0.02
/* Fused kernels reach about this share of the 16-bit peak, counting the scores that they compute twice. */
#define FUSED_SHARE_OF_PEAK 0.35
enum { LARGEST_HEAD = 256, SHORTEST_SEQUENCE = 256, MOST_ARRAYS = 64, LONGEST_SOFTMAX = 4096 };

/* The score matrices of one size in one module, and the ops that read or write them. */
typedef struct {
  const xf_unit *producer;
  const xf_instruction *softmax; /* its exponential */
  bool has_consumer;
  xf_indices ops;
} scores;

typedef struct {
  xf_finder *finder;
  XF_VEC(scores) all;
  xf_map index;
} search;

typedef struct {
  uint64_t module, device, elements;
} scores_key;

static scores_key key_of(const search *in, size_t op, int64_t elements) {
  return (scores_key){(uintptr_t)in->finder->analysis->op_facts[op].module,
                      in->finder->run->ops.items[op].device, (uint64_t)elements};
}

static bool may_make_scores(const xf_unit *unit) {
  const xf_product *product = unit->product;
  return product && product->kind == XF_MATRIX_DOT && product->flops > 0 && product->batch > 1 &&
         product->k <= LARGEST_HEAD && product->k >= 16 &&
         XF_MIN(product->m, product->n) >= SHORTEST_SEQUENCE &&
         XF_MIN(product->m, product->n) >= 2 * product->k && unit->gpu->peaks[XF_MATH_BF16].tensor > 0;
}

/* The scores that an array of an op holds, or NULL. */
static scores *scores_in(const search *in, size_t op, const xf_shape *shape) {
  scores_key key = key_of(in, op, shape->elements);
  size_t place = shape->rank >= 3 ? xf_map_get(&in->index, XF_KEY(key)) : XF_NONE;
  if (place >= in->all.count) return NULL;
  const xf_product *product = in->all.items[place].producer->product;
  int64_t rows = shape->dims[shape->rank - 2], columns = shape->dims[shape->rank - 1];
  bool fits = rows == product->m || rows == product->n || columns == product->m || columns == product->n;
  return fits && XF_MIN(rows, columns) >= SHORTEST_SEQUENCE ? &in->all.items[place] : NULL;
}

static scores *scores_touched_by(const search *in, size_t op, const xf_instruction *instruction) {
  const xf_shape *result = instruction->shape;
  scores *found = scores_in(in, op, result);
  for (size_t i = 0; i < XF_MIN(result->member_count, MOST_ARRAYS) && !found; i++)
    found = scores_in(in, op, result->members[i]);
  for (size_t i = 0; i < XF_MIN(instruction->operands.count, MOST_ARRAYS) && !found; i++)
    found = scores_in(in, op, instruction->operands.items[i]->shape);
  return found;
}

static void look_at_op(search *in, size_t op) {
  const xf_op_facts *facts = &in->finder->analysis->op_facts[op];
  scores *found = facts->instruction ? scores_touched_by(in, op, facts->instruction) : NULL;
  if (!found || !facts->matrix || facts->matrix->has_product == XF_UNKNOWN) return;
  *XF_PUSH(in->finder->arena, found->ops) = op;
  const xf_product *made = found->producer->product, *own = facts->matrix->products.items;
  int64_t elements = xf_mul(made->batch, xf_mul(made->m, made->n));
  if (own && own->lhs)
    found->has_consumer |= own->lhs->shape->elements == elements || own->rhs->shape->elements == elements;
  const xf_computation *body = xf_hlo_fused(facts->instruction);
  for (size_t i = 0; body && i < XF_MIN(body->instructions.count, LONGEST_SOFTMAX); i++) {
    const xf_instruction *inner = body->instructions.items[i];
    if (inner->opcode == XF_HLO_EXPONENTIAL && inner->shape->elements == elements) found->softmax = inner;
  }
}

static void report(xf_finder *finder, const scores *of) {
  const xf_unit *producer = of->producer;
  const xf_product *product = producer->product;
  double flops = 0, time_ns = 0;
  int64_t without_product_ns = 0;
  XF_EACH (index, of->ops) {
    const xf_op *op = &finder->run->ops.items[*index];
    flops += (double)XF_MAX(op->matrix_flops, 0) * (double)XF_MAX(op->executions, 0);
    time_ns += (double)op->time_ns;
    if (op->is_matrix == XF_NO) without_product_ns = xf_add(without_product_ns, op->time_ns);
  }
  double fused_ns = 1e9 * flops / (FUSED_SHARE_OF_PEAK * producer->gpu->peaks[XF_MATH_BF16].tensor);
  const char *message =
      xf_format(finder->arena,
                "Attention is not fused: its %lld x %lld x %lld scores go through memory between "
                "the products and the softmax.",
                (long long)product->batch, (long long)product->m, (long long)product->n);
  const char *remedy =
      producer->gpu->vendor == XF_VENDOR_AMD
          ? "Use a fused kernel on 16-bit inputs, such as TransformerEngine's attention."
          : "Use jax.nn.dot_product_attention(..., implementation=\"cudnn\") on 16-bit inputs, or "
            "TransformerEngine's or a Pallas kernel if cuDNN lacks something that the scores need.";
  /* The first case gives the finding its source line. */
  xf_case *first = xf_add_case(finder, XF_FINDING_UNFUSED_ATTENTION, producer->kernel->op, message, remedy);
  first->least_share = LEAST_SHARE_OF_RUN;
  first->saving_method =
      "The time of the ops that read or write the scores, less that of their FLOPs at 35% of the "
      "BF16 peak, which a fused kernel is taken to reach.";
  xf_add_evidence(finder, first, "%s makes the scores.", xf_describe_unit(finder, producer));
  const xf_hlo_metadata *softmax = of->softmax->metadata;
  if (*softmax->source_file)
    xf_add_evidence(finder, first, "The softmax is at %s:%d.", softmax->source_file, softmax->source_line);
  xf_add_evidence(finder, first, "The kernels between the products, which multiply no matrices, take %s.",
                  xf_describe_time(finder->arena, without_product_ns));
  XF_EACH (op, of->ops) {
    xf_case *found = xf_add_case(finder, XF_FINDING_UNFUSED_ATTENTION, *op, message, remedy);
    XF_EACH (kernel, finder->analysis->op_facts[*op].kernels)
      xf_add_claim(finder, found, *kernel,
                   xf_share_of(finder->run->kernels.items[*kernel].time_ns, 1 - fused_ns / time_ns));
  }
}

void xf_find_unfused_attention(xf_finder *finder) {
  search in = {finder};
  XF_EACH (unit, finder->units) {
    if (!may_make_scores(unit)) continue;
    const xf_product *product = unit->product;
    scores_key key = key_of(&in, unit->kernel->op, xf_mul(product->batch, xf_mul(product->m, product->n)));
    size_t *place = xf_map_slot(finder->arena, &in.index, XF_KEY(key));
    if (*place != XF_NONE) continue;
    *place = in.all.count;
    XF_PUSH(finder->arena, in.all)->producer = unit;
  }
  for (size_t op = 0; in.all.count && op < finder->run->ops.count; op++) look_at_op(&in, op);
  XF_EACH (found, in.all) {
    if (found->softmax && found->has_consumer) report(finder, found);
  }
}
