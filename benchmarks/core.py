"""The core's speed targets: importing, CRPS, windowing and a batched backtest."""

import subprocess
import sys
import tracemalloc
from collections.abc import Iterator
from importlib.util import find_spec
from unittest.mock import patch

import numpy as np

from benchmarks.common import Result, best_seconds, timed
from course_lib import baselines, datasets, metrics
from course_lib.backtesting import backtest
from course_lib.windowing import make_windows

# (samples, outcomes): a lesson's backtest, many series, a baseline's few samples, a large run.
CRPS_SIZES = [(1000, 564), (100, 25_000), (8, 25_000), (1000, 10_000)]


def run() -> Iterator[Result]:
    yield from importing()
    yield from crps()
    yield from windowing()
    yield from batched_backtest()


def importing() -> Iterator[Result]:
    code = "import sys; from course_lib import backtesting, datasets, plotting; print(*sys.modules)"
    loaded, seconds = timed(subprocess.check_output, [sys.executable, "-c", code], text=True)
    frameworks = {"torch", "tensorflow", "keras", "pyro"} & set(loaded.split())
    found = f"{len(frameworks)} frameworks, {seconds:.1f} s"
    yield Result("Importing the core", found, "", "no framework", not frameworks)


def crps() -> Iterator[Result]:
    import scoringrules
    import torch
    from pyro.ops.stats import crps_empirical

    backends = ["numpy", "numba"] if find_spec("numba") else ["numpy"]

    def peer(truth: np.ndarray, by_outcome: np.ndarray, backend: str) -> None:
        scoringrules.crps_ensemble(truth, by_outcome, estimator="qd", backend=backend).mean()

    for shape in CRPS_SIZES:
        samples = np.random.default_rng(0).normal(size=shape)
        truth = np.random.default_rng(1).normal(size=shape[1])
        by_outcome = samples.T.copy()  # each peer gets the layout that it prefers
        peers = {f"scoringrules ({b})": best_seconds(peer, truth, by_outcome, b) for b in backends}
        peers["Pyro"] = best_seconds(crps_empirical, torch.tensor(samples), torch.tensor(truth))
        ours = best_seconds(metrics.crps, truth, samples)
        yield Result(
            f"CRPS, {shape[0]:,} samples × {shape[1]:,} outcomes",
            f"{ours * 1000:.1f} ms",
            "; ".join(f"{name} {seconds / ours:.1f}× as long" for name, seconds in peers.items()),
            "2× as fast",
            min(peers.values()) >= 2 * ours,
        )


def windowing() -> Iterator[Result]:
    values = np.random.default_rng(0).normal(size=10_000_000)
    tracemalloc.start()
    (inputs, targets), seconds = timed(make_windows, values, 30, 7)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    yield Result(
        "Windowing 10 million points",
        f"{peak / 1e3:.0f} kB, {seconds * 1000:.0f} ms",
        f"{(inputs.nbytes + targets.nbytes) / 1e9:.1f} GB if copied",
        "no copy",
        np.may_share_memory(inputs, values) and peak < 1e6,
    )


def batched_backtest() -> Iterator[Result]:
    data = datasets.load("bitcoin").loc["2013-10-01":"2021-06-24"]
    model = baselines.ETS().fit(data.iloc[:-564])
    with patch.object(baselines.ETS, "predict", side_effect=model.predict) as predict:
        _, seconds = timed(backtest, model, data, -564)
    _, loop = timed(lambda: [model.predict(data, cutoffs=day) for day in data.index[-565:-1]])
    yield Result(
        "Backtest of ETS, 564 cutoffs",
        f"{predict.call_count} prediction, {seconds * 1000:.0f} ms with the fit",
        f"{loop * 1000:.0f} ms for a loop over cutoffs",
        "1 prediction",
        predict.call_count == 1,
    )
