"""Many runs, on this machine's cores or on a Ray cluster, with their outcomes in a fixed order."""

from __future__ import annotations

import itertools
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from . import _bucket, _copies, _native, _run
from ._native import Error
from ._outcome import Job, Outcome
from ._run import Run, Source

# A run that is open here, the URL of one, or one to copy from a URL into the log folder.
Task = Run | str | _copies.Copy

# More than one, so that a slow run does not leave the other workers idle at once.
_AHEAD_FOR_EACH_WORKER = 4
_RETRIES = 5


class Batch:
    """Iterate it once. Only a few runs for each worker are under way at a time."""

    def __init__(self, job: Job, sources: Sequence[Source], ray: str | None) -> None:
        _run.check_sources(sources, job.flags)
        has_urls = any(map(_run.is_url, sources))
        if (has_urls or ray) and job.flags & _native.MERGE:
            raise Error("with URLs or Ray, runs are not merged: download them, and merge the copies", "usage")
        if ray and job.output:
            raise Error("with Ray, runs are corrected in place, and not into a log folder", "usage")
        # Ray takes this word for an order to start a cluster, which would report to its makers.
        if ray == "local":
            raise Error("give the address of a Ray cluster that is running, or 'auto'", "usage")
        self._ray = ray
        self._options = job.c_options()
        self._listed: int | None = 0 if all(map(_run.is_url, sources)) else None
        tasks = self._tasks(job, sources)
        first = list(itertools.islice(tasks, 2))
        self._tasks_left = itertools.chain(first, tasks)
        if len(first) > 1:
            is_screen = job.action == "fix" and job.format == "text"
            job = replace(job, format="table" if is_screen else job.format)
        self._jobs = _native.count_jobs(job.options)
        # With several runs the cores go to the workers.
        self.job = replace(job, options={**job.options, "jobs": 1}) if ray or len(first) > 1 else job

    @property
    def total(self) -> int:
        """The runs that were listed so far, or 0 where a search finds them one by one."""
        return self._listed or 0

    def _tasks(self, job: Job, sources: Sequence[Source]) -> Iterator[Task]:
        seen: set[str] = set()
        names: set[str] = set()
        for are_urls, group in itertools.groupby(sources, _run.is_url):
            if not are_urls:
                yield from _run.find(list(group), self._options)
                continue
            for url in map(str, group):
                try:
                    urls = [
                        one
                        for one in _bucket.list_runs(url, job.options.get("storage_options"))
                        if one not in seen
                    ]
                except Error as error:
                    yield Run.failed(url, error)
                    continue
                seen.update(urls)
                if self._listed is not None:
                    self._listed += len(urls)
                yield from (_copies.plan(url, one, names) for one in urls) if job.output else urls

    def outcomes(self) -> Generator[Outcome, None, None]:
        if self._ray:
            yield from _on_ray(self.job, self._tasks_left, self._ray)
            return
        pool = ThreadPoolExecutor(self._jobs)
        try:
            started = (pool.submit(_perform, self.job, task).result for task in self._tasks_left)
            yield from _in_order(started, self._jobs)
        finally:
            pool.shutdown(cancel_futures=True)


def _perform(job: Job, task: Task) -> list[Outcome]:
    if isinstance(task, _copies.Copy):
        return _copies.perform(job, task)
    return _bucket.perform(job, task) if isinstance(task, str) else [job.perform(task)]


def _in_order(started: Iterable[Callable[[], list[Outcome]]], workers: int) -> Iterator[Outcome]:
    """`started` starts a task each time it is asked, and gives a function that waits for it."""
    waiting: deque[Callable[[], list[Outcome]]] = deque()
    for wait in started:
        waiting.append(wait)
        if len(waiting) >= _AHEAD_FOR_EACH_WORKER * workers:
            yield from waiting.popleft()()
    while waiting:
        yield from waiting.popleft()()


def _perform_on_shared_disk(job: Job, path: str, name: str) -> list[Outcome]:
    # A folder's own run comes before any below it, which have tasks of their own.
    run = next(_run.search([path], job.c_options()))
    return [job.perform(run, lambda text: name if text == path else text.replace(f"{path}/", f"{name}/"))]


def _connect(address: str) -> tuple[Any, bool]:
    """Ray, and whether the connection is ours to close."""
    try:
        import ray
    except ImportError as error:
        raise Error("a cluster needs Ray: pip install 'xplane-fix[ray]'", "usage") from error
    if ray.is_initialized():
        return ray, False
    try:
        ray.init(address, log_to_driver=False, logging_level="ERROR")
    except Exception as error:
        raise Error(f"cannot connect to the Ray cluster at {address}: {error}") from error
    return ray, True


def _on_ray(job: Job, tasks: Iterable[Task], address: str) -> Iterator[Outcome]:
    """Ray runs a task again if its worker or node is lost. That is safe, since a fix can be repeated."""
    ray, is_ours = _connect(address)
    options: dict[str, Any] = dict(job.options)
    options |= {name: os.path.abspath(options[name]) for name in _native.EVIDENCE if options.get(name)}
    job = replace(job, options=_native.Options(**options))  # type: ignore[typeddict-item]
    in_bucket, on_disk = (
        ray.remote(max_retries=_RETRIES)(f) for f in (_bucket.perform, _perform_on_shared_disk)
    )

    def start(task: Task) -> Callable[[], list[Outcome]]:
        if isinstance(task, str):
            name, reference = task, in_bucket.remote(job, task)
        elif (
            not isinstance(task, Run)
            or task.error
            or not task.is_from_disk
            or not os.path.exists(task["path"])
        ):
            return lambda: _perform(job, task)
        else:
            name = task["path"]
            reference = on_disk.remote(job, os.path.abspath(name), name)

        def wait() -> list[Outcome]:
            try:
                return list(ray.get(reference))
            except ray.exceptions.RayError as error:
                cause = getattr(error, "cause", None) or error
                return [
                    job.failure(name, Error(f"{name}: failed on the cluster: {' '.join(str(cause).split())}"))
                ]

        return wait

    try:
        # Generous, since tasks that wait are what makes a cluster grow.
        yield from _in_order(map(start, tasks), max(64, int(ray.cluster_resources().get("CPU", 0))))
    finally:
        if is_ours:
            ray.shutdown()
