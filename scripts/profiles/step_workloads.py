"""Record one small training loop on the CPU, for make_step_profiles.py.

    python step_workloads.py NAME LOG_DIR

Names that start with "jax" need JAX, and the others TensorFlow.
"""

import sys
from collections.abc import Callable
from typing import Any

STEPS = 7


def dataset(tf: Any) -> Any:
    rows = tf.data.Dataset.range(4 * STEPS)
    pairs = rows.map(lambda i: (tf.fill([8], tf.cast(i, tf.float32)), 1.0), num_parallel_calls=2)
    return pairs.batch(2).prefetch(1)


def tf_keras(log_dir: str) -> None:
    """Keras over tf.data, with a Trace around each step."""
    import tensorflow as tf

    model = tf.keras.Sequential([tf.keras.Input([8]), tf.keras.layers.Dense(1)])
    model.compile("sgd", "mse", jit_compile=False)
    model.fit(dataset(tf), verbose=0)
    model.make_train_function()
    batches = iter(dataset(tf))
    with tf.profiler.experimental.Profile(log_dir):
        for step in range(STEPS):
            with tf.profiler.experimental.Trace("train", step_num=step, _r=1):
                model.train_function(batches)


def tf_eager(log_dir: str) -> None:
    """Eager ops beside tf.functions, one of which calls another and is traced again."""
    import tensorflow as tf

    @tf.function
    def inner(x: Any) -> Any:
        return tf.nn.relu(x)

    @tf.function
    def outer(x: Any) -> Any:
        return inner(tf.matmul(x, x))

    with tf.profiler.experimental.Profile(log_dir):
        for step in range(4):
            with tf.profiler.experimental.Trace("train", step_num=step, _r=1):
                x = tf.ones([2 + step // 2] * 2)
                tf.tanh(outer(tf.matmul(x, x)))


def tf_loop(log_dir: str) -> None:
    """A loop inside one tf.function, whose iterations are the steps."""
    import tensorflow as tf

    weights = tf.Variable(tf.ones([8, 8]))

    @tf.function
    def train(batches: Any) -> None:
        for _ in tf.range(STEPS):
            x, _ = next(batches)
            weights.assign_sub(tf.matmul(x, x, transpose_a=True))

    train(iter(dataset(tf)))
    batches = iter(dataset(tf))
    with tf.profiler.experimental.Profile(log_dir):
        train(batches)


def tf_session(log_dir: str) -> None:
    """A TensorFlow 1 session, whose runs are the steps."""
    import tensorflow as tf

    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        x = tf.compat.v1.placeholder(tf.float32, [2, 2])
        y = tf.nn.relu(tf.matmul(x, x))
        feed = {x: [[1, 2], [3, 4]]}
        session.run(y, feed)
        with tf.profiler.experimental.Profile(log_dir):
            for _ in range(STEPS):
                session.run(y, feed)


def jax_steps(log_dir: str) -> None:
    """StepTraceAnnotation around calls that run on the calling thread, as launches do."""
    import jax

    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_cpu_enable_async_dispatch", False)

    @jax.jit
    def train(x: Any) -> Any:
        return jax.numpy.tanh(x @ x) @ x

    x = train(jax.numpy.ones((8, 8))).block_until_ready()
    options = jax.profiler.ProfileOptions()
    options.python_tracer_level = 0
    options.enable_hlo_proto = False
    with jax.profiler.trace(log_dir, profiler_options=options):
        train(x).block_until_ready()
        for step in range(STEPS):
            with jax.profiler.StepTraceAnnotation("train", step_num=step):
                x = train(x)
        x.block_until_ready()


WORKLOADS: dict[str, Callable[[str], None]] = {
    workload.__name__.replace("_", "-"): workload
    for workload in (tf_keras, tf_eager, tf_loop, tf_session, jax_steps)
}

if __name__ == "__main__":
    WORKLOADS[sys.argv[1]](sys.argv[2])
