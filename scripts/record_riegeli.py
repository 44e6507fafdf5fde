"""Records testdata/riegeli/ with JAX on the CPU: a real profile in the Riegeli format.

Usage: python scripts/record_riegeli.py OUTPUT_FOLDER
"""

import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

os.environ["JAX_PLATFORMS"] = "cpu"

import jax
import jax.numpy as jnp


def record(output: Path) -> None:
    # Source locations and Python events would carry this machine's paths into the profile.
    jax.config.update("jax_traceback_in_locations_limit", 0)
    options = jax.profiler.ProfileOptions()
    options.python_tracer_level = 0
    options.advanced_configuration = {"enable_continuous_profiling": True}
    step = jax.jit(lambda x: jnp.tanh(x @ x))
    x = step(jnp.ones((64, 64))).block_until_ready()
    with tempfile.TemporaryDirectory() as logdir:
        with jax.profiler.trace(logdir, profiler_options=options):
            for number in range(12):
                with jax.profiler.StepTraceAnnotation("train", step_num=number):
                    x = step(x).block_until_ready()
                # The profiler starts a new record from time to time, and we want several.
                time.sleep(0.4)
        (profile,) = Path(logdir).rglob("*.xplane.riegeli")
        output.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(profile, output / "cpu.xplane.riegeli")


if __name__ == "__main__":
    record(Path(sys.argv[1]))
