"""Cut and damaged copies of profiles: each ends in an answer, or in a refusal that leaves no file behind."""

import os
import random
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import SHARED, TESTDATA, snapshot
from support.capped import capped

COPIES, BATCHES = 1000, 4


def cut(data, rng):
    del data[rng.randrange(len(data)) :]


def flip_bits(data, rng):
    for _ in range(rng.choice([1, 1, 3, 20])):
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)


def change_values(data, rng):
    """Keeps the bit that continues a number, so that more copies are read to their end."""
    for _ in range(rng.choice([1, 2, 5])):
        at = rng.randrange(len(data))
        data[at] = data[at] & 0x80 | rng.choice([0, 1, 0x7F, rng.randrange(0x80)])


def overwrite(data, rng):
    at, size = rng.randrange(len(data)), rng.choice([2, 10, 512, 4096])
    data[at : at + size] = rng.choice([bytes(size), b"\xff" * size, rng.randbytes(size)])


def move_stretch(data, rng):
    at, source = rng.randrange(len(data)), rng.randrange(len(data))
    data[at : at + rng.choice([0, 1, 100])] = data[source : source + rng.choice([0, 7, 100])] + b"\0"


def outcome(xf, folder, source, seed):
    rng = random.Random(seed)
    data = bytearray(source.read_bytes())
    rng.choice([cut, flip_bits, change_values, change_values, overwrite, move_stretch])(data, rng)
    run = folder / str(seed) / "plugins/profile/run"
    run.mkdir(parents=True)
    (run / source.name).write_bytes(data)
    before = snapshot(folder / str(seed))
    command = rng.choice([[], [], ["report", "--format", "json"], ["report", "--format", "html"]])
    done = capped(xf, *command, run)
    after = snapshot(folder / str(seed))

    case = f"{source}, seed {seed}: status {done.returncode}, {done.stderr}"
    assert done.returncode in (0, 2), case
    assert before.items() <= after.items(), case
    if done.returncode == 0:
        assert done.stdout, case
    else:
        assert source.name in done.stderr and "out of memory" not in done.stderr, case
        assert after == before, case
    shutil.rmtree(folder / str(seed))
    return done.returncode


@pytest.mark.parametrize("batch", range(BATCHES))
def test_a_damaged_copy_is_answered_or_refused(xf, tmp_path, batch):
    sources = [path for top in (TESTDATA, SHARED / "corpus") for path in sorted(top.rglob("*.xplane.*"))]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        seeds = range(batch, COPIES, BATCHES)
        statuses = Counter(
            pool.map(lambda seed: outcome(xf, tmp_path, sources[seed // BATCHES % len(sources)], seed), seeds)
        )
    assert min(statuses[0], statuses[2]) > 25, "the damage must be light enough, and heavy enough"
