import numpy as np
import pytest

from course_lib import baselines
from course_lib.backtesting import backtest, leaderboard
from tests.contract import arrays, predictable

DATA = predictable(100)


def spy(only_from_end=False):
    """A forecaster that notes the rows it trains on and the cutoffs it is asked for."""
    calls = []

    class Spy:
        def fit(self, data):
            calls.append(("fit", *DATA.index.get_indexer(data.index[[0, -1]])))
            return self

        def predict(self, data, horizon=1, cutoffs=None):
            calls.append(("predict", *DATA.index.get_indexer(cutoffs)))
            return baselines.Naive().fit(data).predict(data, horizon, cutoffs)

    Spy.only_from_end = only_from_end
    return Spy(), calls


def test_by_default_it_trains_once_and_predicts_in_one_batch():
    model, calls = spy()
    backtest(model, DATA, horizon=3)
    assert calls == [("fit", 0, 79), ("predict", *range(79, 97))]


def test_rolling_refits_end_at_their_first_cutoff():
    model, calls = spy()
    backtest(model, DATA, start=-12, horizon=2, stride=3, refit=2, train_size=50)
    assert calls == [("fit", 38, 87), ("predict", 87, 90), ("fit", 44, 93), ("predict", 93, 96)]


def test_a_model_that_forecasts_only_from_its_end_is_refitted():
    model, calls = spy(only_from_end=True)
    backtest(model, DATA, start=DATA.index[98])
    assert calls == [("fit", 0, 97), ("predict", 97), ("fit", 0, 98), ("predict", 98)]


def test_parallel_refits_equal_serial_ones_and_leave_the_model_alone():
    model = baselines.VolatilityBootstrap(20)
    serial, parallel = (backtest(model, DATA, -6, 2, refit=True, n_jobs=n) for n in (1, 2))
    np.testing.assert_array_equal(arrays(serial), arrays(parallel))
    assert not hasattr(model, "shocks")


def test_the_leaderboard_adds_naive_and_compares_with_the_named_baseline():
    models = {"Last": baselines.SeasonalNaive(12), "Recent": baselines.RecentSeasons(12, 5)}
    forecasts = {name: backtest(model, DATA, -40, 2) for name, model in models.items()}
    table = leaderboard(forecasts, DATA, baseline="Last")
    assert list(table.index) == ["Recent", "Last", "Naive"]
    assert table.loc["Last", "relative MAE"] == 1
    assert table.loc["Naive", "p-value"] < 0.001
    assert table.loc["Last", "CRPS"] == pytest.approx(table.loc["Last", "MAE"])
    assert table["coverage"].notna().tolist() == [True, False, False]


def test_the_leaderboard_refuses_forecasts_of_different_dates():
    forecasts = {name: backtest(baselines.Drift(), DATA, -n) for name, n in [("a", 10), ("b", 11)]}
    with pytest.raises(ValueError, match="same dates"):
        leaderboard(forecasts, DATA)


@pytest.mark.parametrize(
    "options",
    [{"start": 0}, {"start": -500}, {"start": "2030"}, {"start": 0.2}, {"train_size": 99}],
)
def test_an_impossible_layout_is_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        backtest(baselines.Naive(), DATA, **options)
