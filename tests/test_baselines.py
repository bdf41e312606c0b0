import numpy as np
import pandas as pd
import pytest
from statsmodels.tsa.statespace.sarimax import SARIMAX

from course_lib import baselines, datasets, metrics
from course_lib.backtesting import backtest
from tests.contract import SEASON, Contract, predictable


def series(values):
    index = pd.date_range("2021-01-01", periods=len(values))
    return pd.Series(values, index, dtype=float, name="y")


class TestNaive(Contract):
    learns = False
    make = staticmethod(baselines.Naive)


class TestDrift(Contract):
    learns = False
    make = staticmethod(baselines.Drift)


class TestMovingAverage(Contract):
    learns = False
    make = staticmethod(baselines.MovingAverage)


class TestVolatilityBootstrap(Contract):
    learns = False
    make = staticmethod(baselines.VolatilityBootstrap)


class TestSeasonalNaive(Contract):
    def make(self):
        return baselines.SeasonalNaive(SEASON)


class TestRecentSeasons(Contract):
    def make(self):
        return baselines.RecentSeasons(SEASON)


class TestETS(Contract):
    def make(self):
        return baselines.ETS(SEASON, trend=True)


class TestARIMA(Contract):
    def make(self):
        return baselines.ARIMA((1, 0, 0), (0, 1, 1, SEASON))


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (baselines.Naive(), [10, 10, 10]),
        (baselines.SeasonalNaive(2), [4, 10, 4]),
        (baselines.Drift(), [13, 16, 19]),
        (baselines.MovingAverage(2), [7, 7, 7]),
        (baselines.RecentSeasons(2, 2), [2.5, 6, 2.5]),
    ],
)
def test_worked_by_hand(model, expected):
    data = series([1, 2, 4, 10])
    assert model.fit(data).predict(data, 3).point.ravel().tolist() == expected


@pytest.mark.parametrize("season", [1, SEASON])
@pytest.mark.parametrize("trend", [False, True])
def test_batched_ets_equals_statsmodels_own_forecast(season, trend):
    data = predictable(200) + np.arange(200)[:, None]
    model = baselines.ETS(season, trend).fit(data.iloc[:150])
    batched = model.predict(data, 30, data.index[[160, 177]]).point[1, :, 0]
    scaled = model.scaler.transform(data.iloc[:178]).ravel()
    own = model._model(scaled).smooth(model.parameters[0]).forecast(30)
    np.testing.assert_allclose(batched, model.scaler.inverse(own), rtol=1e-8)


def test_ets_starts_with_its_season_in_phase():
    data = series(np.tile([1, 5, 2, 9], 30)) + np.random.default_rng(0).normal(0, 0.01, 120)
    forecast = baselines.ETS(4).fit(data).predict(data.iloc[:12], 4)
    np.testing.assert_allclose(forecast.point.ravel(), [1, 5, 2, 9], atol=0.1)


def test_batched_arima_equals_statsmodels_own_forecast():
    data = predictable(200)
    model = baselines.ARIMA((2, 1, 1)).fit(data.iloc[:150])
    batched = model.predict(data, 5, data.index[[160, 177]]).point[0, :, 0]
    scaled = model.scaler.transform(data.iloc[:161]).ravel()
    own = SARIMAX(scaled, order=(2, 1, 1)).filter(model.parameters[0]).forecast(5)
    np.testing.assert_allclose(batched, model.scaler.inverse(own), rtol=1e-8)


def test_bootstrap_is_calibrated_on_oil():
    brent = datasets.load("oil")[["brent"]]
    forecast = backtest(baselines.VolatilityBootstrap(), brent, start=-1000)
    assert 0.87 < metrics.coverage(forecast.actual(brent), *forecast.interval(0.9)) < 0.93


def test_bootstrap_names_the_cure_for_negative_values():
    data = predictable() - 100
    with pytest.raises(ValueError, match="log=False"):
        baselines.VolatilityBootstrap().fit(data)
    assert baselines.VolatilityBootstrap(log=False).fit(data).predict(data, 5).samples.min() < 0


@pytest.mark.download("bitcoin_coindesk")
def test_naive_gives_the_published_bitcoin_scores():
    data = datasets.load("bitcoin_coindesk")
    forecast = backtest(baselines.Naive(), data, start=-564)
    assert round(metrics.mae(forecast.actual(data), forecast.point), 2) == 645.98
    assert round(metrics.rmse(forecast.actual(data), forecast.point), 2) == 1170.00


@pytest.mark.download("m4_hourly")
def test_seasonal_naive_gives_the_published_m4_scores():
    m4 = datasets.load_competition("m4_hourly")
    model = baselines.SeasonalNaive(m4.season)
    points = [model.fit(s).predict(s, m4.horizon).point.ravel() for s in map(series, m4.train)]
    rows = zip(m4.test, points, m4.train, strict=True)
    assert round(metrics.smape(m4.test, points), 3) == 13.912
    assert round(np.mean([metrics.mase(*row, season=24) for row in rows]), 3) == 1.193
