"""Checks for lessons 00 to 04."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from course_lib import metrics
from course_lib.teaching.exercises import exercise, expect


@exercise
def average_miss(answer: Callable) -> None:
    actual, forecast = np.array([10.0, 20, 30, 40]), np.array([13.0, 15, 30, 41])
    mistakes = {
        "misses in opposite directions cancel out. Take absolute values first.": 0.25,
        "that is the mean of forecast - actual. Take absolute values first.": -0.25,
        "that is the total of the misses. Take their mean.": 9.0,
    }
    expect(answer(actual, forecast), 2.25, "take the mean of |actual - forecast|.", mistakes)


@exercise
def repeat_last_season(answer: Callable) -> None:
    mistakes = {
        "that is the first season. Use the last one: history[-season:].": [1, 2, 3, 1, 2],
        "that is one season. Repeat it until it fills the horizon.": [5, 6, 7],
        "repeat the season as a whole, not each value in turn.": [5, 5, 6, 6, 7],
    }
    got = answer(np.arange(1.0, 8), 3, 5)
    expect(got, [5, 6, 7, 5, 6], "repeat the last season, then cut it to the horizon.", mistakes)


@exercise
def fill_gaps(answer: Callable) -> None:
    prices = pd.Series([10.0, 40, 50], pd.to_datetime(["2021-01-01", "2021-01-04", "2021-01-05"]))
    mistakes = {
        "interpolating uses Monday's price to fill Saturday: a leak.": [10, 20, 30, 40, 50],
        "filling backward copies Monday's price into the weekend: a leak.": [10, 40, 40, 40, 50],
        'the missing days have no rows yet. Add them with asfreq("D").': [10, 40, 50],
    }
    expect(answer(prices), [10, 10, 10, 40, 50], "carry the last known price forward.", mistakes)


@exercise
def autocorrelation(answer: Callable) -> None:
    values = np.array([11.0, 14, 12, 17, 13, 19, 12, 18])
    centred = values - values.mean()
    mistakes = {
        "subtract the mean before multiplying.": values[2:] @ values[:-2] / (values @ values),
        "close: the ACF uses the whole series' mean and spread, not each piece's own.": (
            np.corrcoef(values[2:], values[:-2])[0, 1]
        ),
    }
    right = centred[2:] @ centred[:-2] / (centred @ centred)
    expect(answer(values, 2), right, "pair centred[lag:] with centred[:-lag].", mistakes)


@exercise
def count_windows(answer: Callable) -> None:
    for rows, window, horizon in [(20, 7, 3), (100, 30, 1), (9, 4, 5)]:
        mistakes = {
            "one too few: window + horizon rows already make one example.": rows - window - horizon,
            "the targets need room too. Use the horizon.": rows - window,
        }
        right = rows - window - horizon + 1
        expect(answer(rows, window, horizon), right, "try 4 rows on paper first.", mistakes)


@exercise
def scale_test(answer: Callable) -> None:
    train, test = np.array([2.0, 4, 6, 12]), np.array([14.0, 22, 18])
    both = np.concatenate([train, test])
    mistakes = {
        "the test set's own mean and deviation are in the future.": (test - 18) / test.std(),
        "the test values helped to set the scale: a leak.": (test - both.mean()) / both.std(),
    }
    right = (test - train.mean()) / train.std()
    expect(answer(train, test), right, "use train.mean() and train.std().", mistakes)


@exercise
def known_average(answer: Callable) -> None:
    series = pd.Series([1.0, 2, 4, 8, 16, 32], pd.date_range("2021-01-01", periods=6))
    trailing, centred = series.rolling(3).mean(), series.rolling(3, center=True).mean()
    mistakes = {
        "each average includes that day's own value. Shift it by one day.": trailing.fillna(0),
        "a centred window reaches into the future.": centred.fillna(0),
    }
    got = answer(series, 3)
    got = None if got is None else np.nan_to_num(got)
    expect(got, trailing.shift(1).fillna(0), "average the days before each date.", mistakes)


@exercise
def drift_forecast(answer: Callable) -> None:
    mistakes = {
        "n values have n - 1 changes between them. Divide by that.": [12.25, 14.5, 16.75],
        "the first forecast is already one step ahead, so count from 1.": [10, 13, 16],
    }
    got = answer(np.array([1.0, 2, 4, 10]), 3)
    expect(got, [13, 16, 19], "add h times the mean change to the last value.", mistakes)


@exercise
def scaled_error(answer: Callable) -> None:
    train = np.array([10.0, 30, 12, 34, 15, 35])
    actual, forecast = np.array([18.0, 44, 19, 40]), np.array([15.0, 35, 15, 35])
    error = metrics.mae(actual, forecast)
    mistakes = {
        "the scale comes from train, not from the test period.": error / 2.5,
        "compare values one season apart, not neighbours.": metrics.mase(actual, forecast, train),
    }
    right = metrics.mase(actual, forecast, train, season=2)
    hint = "divide the MAE by the mean of |train[t] - train[t - season]|."
    expect(answer(actual, forecast, train, 2), right, hint, mistakes)


@exercise
def list_cutoffs(answer: Callable) -> None:
    mistakes = {
        "a cutoff is the last row seen, so the first is train_rows - 1.": [10, 13, 16],
        "the last cutoff's horizon runs past the end of the data.": [9, 12, 15, 18],
        "the last cutoff whose horizon just fits is missing.": [9, 12],
    }
    hint = "start at row train_rows - 1, and stop when the horizon no longer fits."
    expect(answer(20, 10, 4, 3), [9, 12, 15], hint, mistakes)
    expect(answer(12, 10, 1, 1), [9, 10], hint)


@exercise
def share_covered(answer: Callable) -> None:
    samples = np.arange(101.0)[:, None] + np.zeros(5)
    actual = np.array([2.0, 7, 50, 85, 93])
    mistakes = {
        "an 80% interval leaves 10% on each side, not 20%.": 0.2,
        "each tail holds (1 - level) / 2 of the samples.": 0.8,
    }
    hint = "take quantiles over the samples (axis 0), then count outcomes between them."
    expect(answer(actual, samples, 0.8), 0.4, hint, mistakes)
