import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from course_lib import metrics
from course_lib.backtesting import backtest
from course_lib.regression import BoostedTreesForecaster, LinearForecaster, lag_features
from tests.contract import SEASON, Contract, predictable


class TestLinear(Contract):
    def make(self):
        return LinearForecaster(window=2 * SEASON, horizon=2)


class TestBoostedTrees(Contract):
    def make(self):
        return BoostedTreesForecaster(window=2 * SEASON, horizon=2, seasons=[SEASON], trees=20)


both = pytest.mark.parametrize("make", [TestLinear().make, TestBoostedTrees().make])


@both
def test_targets_of_different_size_and_phase_keep_their_own_forecasts(make):
    data = predictable()
    data["big"] = 1000 * np.roll(data["y"], 5)
    forecast = backtest(make(), data, horizon=5)
    errors = np.abs(forecast.point / forecast.actual(data) - 1)
    assert errors.mean(axis=(0, 1)).max() < 0.02


@pytest.mark.parametrize("kind", [LinearForecaster, BoostedTreesForecaster])
def test_a_covariate_that_leads_the_target_is_used(kind):
    data = predictable()
    data["hint"] = np.random.default_rng(1).normal(size=len(data))
    data["y"] = data["hint"].shift(fill_value=0).cumsum()
    forecast = backtest(kind(covariates=["hint"]), data)
    assert forecast.targets == ["y"]
    assert metrics.mae(forecast.actual(data), forecast.point) < 0.2  # naive scores about 0.8


@both
@pytest.mark.parametrize("value", [0.0, 7.0, -3.0])
def test_a_constant_series_stays_constant(make, value):
    data = predictable(100) * 0 + value
    np.testing.assert_allclose(make().fit(data).predict(data, 5).point, value, atol=1e-9)


def test_the_linear_model_continues_a_line_by_recursion():
    line = pd.Series(np.arange(-20.0, 80), pd.date_range("2021-01-01", periods=100))
    forecast = LinearForecaster(horizon=3).fit(line).predict(line, 7)
    np.testing.assert_allclose(forecast.point.ravel(), np.arange(80, 87))


def test_trees_learn_what_seasonal_naive_misses():
    data = predictable()
    data["y"] += np.arange(len(data))  # beyond the training range, which raw trees cannot reach
    forecast = backtest(BoostedTreesForecaster(window=36, seasons=[SEASON], trees=50), data)
    assert metrics.mae(forecast.actual(data), forecast.point) < SEASON / 3


def test_lag_features_line_up_with_the_step():
    past = np.arange(8.0)[None] ** 2
    features, guess = lag_features(past, np.zeros(5, int), np.arange(5), [4])
    np.testing.assert_array_equal(guess, [16, 25, 36, 49, 16])
    np.testing.assert_array_equal(features[:, 4] + guess, [0, 1, 4, 9, 0])


@pytest.mark.parametrize(
    ("kind", "settings", "words"),
    [
        (LinearForecaster, {"window": 0}, "window"),
        (LinearForecaster, {"penalty": 0}, "penalty"),
        (LinearForecaster, {"transform": "cube"}, "transform"),
        (BoostedTreesForecaster, {"seasons": 24}, "is a list"),
        (BoostedTreesForecaster, {"seasons": [24]}, "window=48"),
    ],
)
def test_bad_settings_are_refused(kind, settings, words):
    with pytest.raises(ValueError, match=words):
        kind(**settings)


def test_too_short_a_series_is_refused():
    with pytest.raises(ValueError, match="too short"):
        LinearForecaster(window=24, horizon=12).fit(predictable(30))


def test_importing_does_not_load_scikit_learn():
    code = "import sys, course_lib.regression; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
