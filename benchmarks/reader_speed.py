"""Time and memory of `read_file` as a file grows to a million rows, beside `pandas.read_csv`."""

import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import Result
from course_lib.datasets import read_file

SIZES = (100_000, 1_000_000)
STYLES = {  # the date format, the separator and the decimal mark
    "ISO dates": ("%Y-%m-%d %H:%M:%S", ",", "."),
    "Day first, decimal commas": ("%d.%m.%Y %H:%M", ";", ","),
}


def cpu_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def peak_megabytes(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def growth(what: str, small: float, large: float, unit: str, baseline: str = "") -> Result:
    ours = f"{small:.1f} {unit}, then {large:.1f} {unit}"
    return Result(what, ours, baseline, "at most 13 times as much", large <= 13 * small)


def run() -> Iterator[Result]:
    times = pd.date_range("2020", periods=SIZES[-1], freq="min", name="time")
    data = pd.DataFrame({"value": np.random.default_rng(0).normal(500, 100, len(times))}, times)
    with tempfile.TemporaryDirectory() as folder:
        for style, (dates, sep, decimal) in STYLES.items():
            paths = [Path(folder) / f"{rows}.csv" for rows in SIZES]
            for rows, path in zip(SIZES, paths, strict=True):
                data[:rows].round(2).to_csv(path, date_format=dates, sep=sep, decimal=decimal)
            reads = [partial(read_file, path, "value") for path in paths]
            reads[0]()  # imports are not part of the cost per row
            told = {"sep": sep, "decimal": decimal, "date_format": dates, "parse_dates": ["time"]}
            pandas = cpu_seconds(partial(pd.read_csv, paths[-1], **told))
            what = f"{style}, 100,000 then 1,000,000 rows"
            baseline = f"{pandas:.1f} s for read_csv, told the format"
            yield growth(f"{what}: CPU time", *map(cpu_seconds, reads), "s", baseline)
        yield growth(f"{what}: peak memory", *map(peak_megabytes, reads), "MB")
