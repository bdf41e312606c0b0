"""Time and peak memory of the public functions and forecasters, on small and on large inputs.

The large input is about ten times a lesson's. There are no targets here: it shows where to look.
"""

import threading
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import psutil

from benchmarks.common import Result, timed
from course_lib import baselines, datasets, metrics, plotting, regression, scaling, windowing
from course_lib.backtesting import backtest, leaderboard
from course_lib.intervals import Conformal

SIZES, SEASON, HORIZON = (300, 30_000), 24, 6
COLUMNS = ["Measure", *(f"{rows:,} rows" for rows in SIZES), "Extra memory at the peak"]


def run() -> Iterator[Result]:
    small, large = (functions(series(rows)) for rows in SIZES)
    for name in small:
        small[name]()  # the first call pays for imports
        yield compare(name, [small[name]], [large[name]])
    for name, make in forecasters().items():
        jobs = [stages(make(), series(rows)) for rows in SIZES]
        yield compare(f"{name}: fit, predict, backtest", *jobs)


def series(rows: int) -> pd.DataFrame:
    """Hourly values with a daily season, a wandering level and noise."""
    rng = np.random.default_rng(0)
    season = np.sin(2 * np.pi * np.arange(rows) / SEASON)
    logs = 5 + 0.5 * season + rng.normal(0, 0.005, rows).cumsum() + rng.normal(0, 0.05, rows)
    return pd.DataFrame({"y": np.exp(logs)}, pd.date_range("2015", periods=rows, freq="h"))


def functions(data: pd.DataFrame) -> dict[str, Callable[[], Any]]:
    """The core's functions, on this data and on 1,000 samples for the last fifth of it."""
    forecast = backtest(baselines.VolatilityBootstrap(), data)
    truth, point, samples = forecast.actual(data), forecast.point, forecast.samples
    scores = (metrics.mae, metrics.rmse, metrics.mape, metrics.smape, metrics.mspe, metrics.r2)

    def plot() -> None:
        plotting.plot_backtest(forecast, data).figure.canvas.draw()
        plt.close()

    return {
        "split_windows": partial(windowing.split_windows, data, 24, HORIZON),
        "Scaler": lambda: scaling.Scaler.standard(data).transform(data),
        "recent_volatility": partial(scaling.recent_volatility, data),
        "regularise": partial(datasets.regularise, data.drop(data.index[50::100]), quiet=True),
        "Six point metrics": lambda: [score(truth, point) for score in scores],
        "diebold_mariano": partial(metrics.diebold_mariano, truth, point, 1.01 * point),
        "crps": partial(metrics.crps, truth, samples),
        "energy_score": partial(metrics.energy_score, truth, samples),
        "kl_divergence": partial(metrics.kl_divergence, truth, samples),
        "pit": partial(metrics.pit, truth, samples),
        "Forecast.interval": forecast.interval,
        "Forecast.to_frame": forecast.to_frame,
        "leaderboard": partial(leaderboard, {"Bootstrap": forecast}, data),
        "plot_backtest": plot,
    }


def forecasters() -> dict[str, Callable[[], Any]]:
    """Every forecaster with its defaults, given the season where it takes one."""
    from course_lib import bayes, gan, nets, pretrained

    plain = [baselines.Naive, baselines.Drift, baselines.MovingAverage, baselines.ARIMA]
    plain += [baselines.VolatilityBootstrap, gan.GARCH, gan.GANForecaster]
    plain += [pretrained.ChronosForecaster]
    seasonal = [baselines.SeasonalNaive, baselines.RecentSeasons, baselines.ETS]
    seasonal += [bayes.SeasonalForecaster]
    windowed = [
        regression.LinearForecaster,
        regression.BoostedTreesForecaster,
        nets.DenseForecaster,
    ]
    windowed += [nets.Conv1DForecaster, nets.LSTMForecaster, nets.NBeatsForecaster]
    windowed += [nets.EnsembleForecaster, nets.TransformerForecaster]
    return {
        "Conformal(Naive)": lambda: Conformal(baselines.Naive()),
        **{kind.__name__: kind for kind in plain},
        **{kind.__name__: partial(kind, SEASON) for kind in seasonal},
        **{kind.__name__: partial(kind, window=SEASON) for kind in windowed},
    }


def stages(model: Any, data: pd.DataFrame) -> list[Callable[[], Any]]:
    """Fit, forecast once, and backtest from a cutoff a day over the last fifth.

    A model that is refitted at every cutoff gets only two of them.
    """
    start = -2 * SEASON if model.only_from_end else None
    return [
        partial(model.fit, data),
        partial(model.predict, data, HORIZON),
        partial(backtest, model, data, start, HORIZON, stride=SEASON),
    ]


def compare(name: str, small: list[Callable[[], Any]], large: list[Callable[[], Any]]) -> Result:
    """Time each job, and watch the process's memory while the large ones run."""
    quick = [timed(job)[1] for job in small]
    process, done = psutil.Process(), threading.Event()
    used = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.005):
            used.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    slow = [timed(job)[1] for job in large]
    done.set()
    times = [", ".join(map(readable, seconds)) for seconds in (quick, slow)]
    return Result(name, *times, f"{(max(used) - used[0]) / 1e6:.0f} MB")


def readable(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{max(seconds * 1000, 1):.0f} ms"
