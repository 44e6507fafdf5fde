"""A training step of a small language model, with the faults that real ones have."""

from typing import Any

import jax
import jax.numpy as jnp

from .compiler import Program, array

BATCH, LENGTH, WIDTH, HEADS, HIDDEN = 8, 1024, 2048, 16, 8192
VOCABULARY = 50257  # GPT-2's, which is odd
UNROLLED, SCANNED = 2, 3


def normalise(x: Any) -> Any:
    wide = x.astype("float32")
    return (wide * jax.lax.rsqrt(jnp.mean(wide * wide, -1, keepdims=True) + 1e-6)).astype(x.dtype)


def attention(weights: Any, x: Any) -> Any:
    with jax.named_scope("qkv"):
        q, k, v = jnp.split((x @ weights["qkv"]).reshape(BATCH, LENGTH, HEADS, -1), 3, axis=-1)
    with jax.named_scope("scores"):
        scores = jax.nn.softmax(jnp.einsum("bqhd,bkhd->bhqk", q, k) * q.shape[-1] ** -0.5)
    with jax.named_scope("mix"):
        mixed = jnp.einsum("bhqk,bkhd->bqhd", scores, v).reshape(x.shape)
    with jax.named_scope("out"):
        return mixed @ weights["out"]


def mlp(weights: Any, x: Any) -> Any:
    with jax.named_scope("up"):
        hidden = jax.nn.gelu(x @ weights["up"])
    with jax.named_scope("down"):
        return hidden @ weights["down"]


def block(x: Any, weights: Any) -> tuple[Any, None]:
    with jax.named_scope("attention"):
        x += attention(weights, normalise(x))
    with jax.named_scope("mlp"):
        return x + mlp(weights, normalise(x)), None


def loss(weights: Any, tokens: Any, targets: Any) -> Any:
    with jax.named_scope("embed"):
        x = weights["embed"][tokens]
    for index, layer in enumerate(weights["unrolled"]):
        with jax.named_scope(f"layer_{index}"):
            x, _ = block(x, layer)
    with jax.named_scope("stack"):
        x, _ = jax.lax.scan(block, x, weights["scanned"])
    with jax.named_scope("adapter"):
        x = jnp.dot(x.astype("float32"), weights["adapter"], precision="highest").astype(x.dtype)
    with jax.named_scope("head"):
        logits = normalise(x) @ weights["head"]
    with jax.named_scope("loss"):
        likelihood = jax.nn.log_softmax(logits.astype("float32"))
        return -jnp.mean(jnp.take_along_axis(likelihood, targets[..., None], -1))


def train_step(weights: Any, tokens: Any, targets: Any) -> tuple[Any, Any]:
    value, gradients = jax.value_and_grad(loss)(weights, tokens, targets)
    with jax.named_scope("optimizer"):
        return jax.tree.map(lambda weight, gradient: weight - 1e-3 * gradient, weights, gradients), value


def program(options: dict[str, Any]) -> Program:
    def layer(*stacked: int) -> dict[str, Any]:
        sizes = {
            "qkv": (WIDTH, 3 * WIDTH),
            "out": (WIDTH, WIDTH),
            "up": (WIDTH, HIDDEN),
            "down": (HIDDEN, WIDTH),
        }
        return {name: array("bfloat16", *stacked, *size) for name, size in sizes.items()}

    weights = {
        "embed": array("bfloat16", VOCABULARY, WIDTH),
        "unrolled": [layer() for _ in range(UNROLLED)],
        "scanned": layer(SCANNED),
        "adapter": array("float32", WIDTH, WIDTH),
        "head": array("bfloat16", WIDTH, VOCABULARY),
    }
    per_layer = 4 * WIDTH * WIDTH + 2 * WIDTH * HIDDEN + 2 * LENGTH * WIDTH
    per_token = (UNROLLED + SCANNED) * per_layer + WIDTH * WIDTH + WIDTH * VOCABULARY
    tokens = array("int32", BATCH, LENGTH)
    # Each product is done once forward and twice backward.
    return Program(
        "train_step", train_step, (weights, tokens, tokens), options, flops=6 * BATCH * LENGTH * per_token
    )
