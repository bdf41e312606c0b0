"""Accuracy of the Pyro forecasters, in counts, over 38 weekly windows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.common import Result
from course_lib import datasets, metrics
from course_lib.backtesting import backtest, leaderboard
from course_lib.baselines import RecentSeasons, SeasonalNaive
from course_lib.bayes import PublishedForecaster, SeasonalForecaster
from course_lib.calendars import Holidays, HolidaysAsSundays
from course_lib.forecast import Forecast, Forecaster

TRAIN, TEST, STRIDE = 2160, 336, 168
PAIR = ["45 Queen Street", "Te Ara Tahuhu Walkway"]
CALENDARS = {"BART": Holidays("US"), "Pair": Holidays("NZ", "AUK")}


def load_cases() -> dict[str, pd.DataFrame]:
    """Return the two test sets by name."""
    return {"BART": datasets.load("bart"), "Pair": datasets.load("pedestrians").loc["2019", PAIR]}


def weekly_backtest(model: Forecaster, data: pd.DataFrame) -> Forecast:
    """Forecast two weeks from the last 90 days, once a week."""
    return backtest(model, data, TRAIN, TEST, stride=STRIDE, refit=True, train_size=TRAIN)


def compare(case: str, data: pd.DataFrame, published: Forecast) -> Iterator[Result]:
    """Score the improved model, the published one and the baselines on one data set."""
    models = {
        "SeasonalForecaster": SeasonalForecaster(calendar=CALENDARS[case]),
        "Last 8 weeks": RecentSeasons(),
        "Holidays as Sundays": HolidaysAsSundays(calendar=CALENDARS[case]),
        "Seasonal naive": SeasonalNaive(168),
    }
    forecasts = {name: weekly_backtest(model, data) for name, model in models.items()}
    table = leaderboard(forecasts | {"Published": published}, data, "Last 8 weeks").drop("Naive")
    base = table.loc["Last 8 weeks"]
    for name, row in table.iterrows():
        ours, ratio = name == "SeasonalForecaster", row["CRPS"] / base["CRPS"]
        target = ("≤ 0.88×", ratio <= 0.88) if ours else ()
        score = f"{row['CRPS']:.1f} ({ratio:.3f}×), MAE {row['MAE']:.1f}"
        yield Result(f"{case}, {name}: CRPS", score, f"{base['CRPS']:.1f}", *target)
        if not np.isnan(row["coverage"]):
            target = ("85–95%", 0.85 <= row["coverage"] <= 0.95) if ours else ()
            covered = f"{row['coverage']:.1%}", f"{base['coverage']:.1%}"
            yield Result(f"{case}, {name}: 90% coverage", *covered, *target)


def total_coverage(data: pd.DataFrame, joint: bool) -> float:
    """Return how often the 90% interval for the sum of all sensors holds the true sum."""
    model = SeasonalForecaster(calendar=CALENDARS["Pair"], joint=joint, n_samples=200)
    forecast = weekly_backtest(model, data)
    lower, upper = np.quantile(np.sum(forecast.samples, axis=-1), [0.05, 0.95], axis=0)
    return metrics.coverage(forecast.actual(data).sum(axis=-1), lower, upper)


def totals() -> Iterator[Result]:
    """Compare joint and independent models on the total of the 19 sensors."""
    sensors = datasets.load("pedestrians").loc["2019"]
    joint, apart = total_coverage(sensors, joint=True), total_coverage(sensors, joint=False)
    met = joint >= 0.8 and joint - apart >= 0.15
    what = "Total of 19 sensors: 90% coverage, joint beside independent"
    yield Result(what, f"{joint:.1%}", f"{apart:.1%}", "≥ 80%, and 15 points more", met)


def run() -> Iterator[Result]:
    for case, data in load_cases().items():
        yield from compare(case, data, weekly_backtest(PublishedForecaster(), data))
    yield from totals()
