"""What the benchmarks share. Each benchmark module has a `run()` that yields `Result`s."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple


class Result(NamedTuple):
    """One measurement: what it is, our figure, the baseline's, the target, and if that is met."""

    what: str
    ours: str
    baseline: str = ""
    target: str = ""
    met: bool | None = None  # None where there is no target


def timed(work: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    """Call `work` once. Return its result and the seconds that it took."""
    started = time.perf_counter()
    result = work(*arguments, **options)
    return result, time.perf_counter() - started


def best_seconds(work: Callable[..., Any], *arguments: Any, repeats: int = 5) -> float:
    """Return the shortest of several timings of quick work, after one call to warm up."""
    work(*arguments)
    return min(timed(work, *arguments)[1] for _ in range(repeats))
