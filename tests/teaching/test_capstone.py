import csv
import sys
import types

import numpy as np
import pandas as pd
import pytest

from course_lib import baselines, datasets
from course_lib.backtesting import backtest
from course_lib.teaching import capstone
from course_lib.teaching.capstone import profiling, shortlisting


def series(step="D", rows=400, season=None, level=100.0, seed=0):
    rng = np.random.default_rng(seed)
    values = level + 0.2 * rng.normal(size=rows).cumsum()
    if season:
        values += np.resize(rng.permutation(np.linspace(-10, 10, season)), rows)
    return pd.DataFrame({"y": values}, pd.date_range("1990", periods=rows, freq=step))


@pytest.fixture
def no_frameworks(monkeypatch):
    for package in ("gan", "nets", "bayes"):
        monkeypatch.setitem(sys.modules, f"course_lib.{package}", None)


@pytest.mark.parametrize(
    ("step", "season", "horizon"),
    [("h", 24, 24), ("h", 168, 24), ("D", 7, 14), ("B", 5, 10), ("W", 52, 12), ("MS", 12, 12)],
)
def test_the_season_and_horizon_follow_the_calendar(step, season, horizon):
    plan = capstone.profile(series(step, 1000, season))
    assert plan.season == season or (season, plan.season) == (24, 168)  # a week is seven days
    assert plan.horizon == horizon


@pytest.mark.parametrize("step", ["h", "B", "MS"])
@pytest.mark.parametrize("rows", [130, 400])
def test_a_random_walk_seldom_has_a_season(step, rows):
    seasons = [capstone.profile(series(step, rows, seed=seed)).season for seed in range(20)]
    assert seasons.count(1) >= 19


def test_later_rows_have_no_say_in_the_season():
    data = series()
    changed = data.copy()
    changed.iloc[240:] = series(season=7).iloc[240:]
    assert capstone.profile(changed).strengths == capstone.profile(data).strengths


def test_a_long_series_is_cut_and_gets_few_cutoffs():
    plan = capstone.profile(series("h", 9000))
    assert len(plan.data) == profiling.MOST_ROWS
    start = plan.parts.test.index[0]
    forecast = backtest(baselines.Naive(), plan.data, start, plan.horizon, stride=plan.stride)
    assert 10 <= len(forecast.cutoffs) <= profiling.MOST_CUTOFFS


@pytest.mark.parametrize(
    ("data", "horizon", "cause"),
    [
        (series(rows=49), None, "too short"),
        (series(rows=100), 11, "10 at most"),
        (series() * 0, None, "never change"),
        (series().assign(z=1), None, "one column"),
    ],
)
def test_a_series_that_cannot_be_tested_is_refused(data, horizon, cause):
    with pytest.raises(ValueError, match=cause):
        capstone.profile(data, horizon)


AWKWARD = {
    "shortest": series("MS", 50, 12),
    "shortest walk": series("YS", 50),
    "zeros": series("h", 600, 24, level=2).clip(lower=0).round(),
    "negative": series("W", 300, level=0),
    "close to zero": series("B", 300, 5, level=8).clip(lower=0.01),
    "first zero in the test": series().mask(lambda data: data == data.iloc[-9], 0),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_every_shortlisted_baseline_can_be_scored(name, no_frameworks):
    plan = capstone.profile(AWKWARD[name])
    entries = capstone.shortlist(plan)
    assert set(entries.left_out) >= set(shortlisting.FAMILIES)
    assert len(entries.baselines) >= 2  # a choice and a rival
    start = len(plan.parts.train)
    forecasts = {
        name: backtest(model, plan.data, start, plan.horizon, stride=plan.stride)
        for name, model in entries.models.items()
    }
    losses = capstone.score_table(forecasts, plan.data)["quantile loss"]
    assert np.isfinite(losses).all()
    assert losses.is_monotonic_increasing


def test_a_model_is_left_out_with_its_reason(no_frameworks):
    assert (
        "none was found"
        in capstone.shortlist(capstone.profile(series())).left_out["Seasonal naive"]
    )
    assert (
        "168 rows" in capstone.shortlist(capstone.profile(series("h", 1000, 168))).left_out["GAN"]
    )
    assert (
        "to learn from"
        in capstone.shortlist(capstone.profile(series(rows=60))).left_out["Dense net"]
    )


@pytest.mark.parametrize(
    ("mae", "p_value", "coverage", "words"),
    [
        (
            5,
            0.01,
            0.9,
            ["MAE, A beats", "quantile loss, A loses", "unlikely to be luck", "about right"],
        ),
        (12, 0.4, 0.6, ["MAE, A loses", "could be luck", "too narrow"]),
        (9, np.nan, 1, ["cannot show", "cautious"]),
        (10.01, 0.01, 0.9, ["ties"]),
    ],
)
def test_the_verdict_says_what_the_table_shows(mae, p_value, coverage, words):
    table = pd.DataFrame({"MAE": [mae, 10], "p-value": p_value, "coverage": coverage}, ["A", "B"])
    table["quantile loss"] = [2, 1]
    assert all(word in capstone.verdict(table, "A", "B") for word in words)


def test_the_example_reads_back_as_the_bundled_counts(tmp_path):
    read = datasets.read_file(capstone.write_example(tmp_path), "Visitors")["Visitors"].dropna()
    daily = datasets.load("pedestrians")["45 Queen Street"].resample("D").sum()
    assert len(read) > 400
    assert read.tolist() == daily[read.index].tolist()


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "Último;=1"])
def test_a_saved_name_stays_text_and_numbers_stay_numbers(tmp_path, name):
    data = series(level=-50).rename(columns={"y": name})
    table = baselines.Naive().fit(data).predict(data).to_frame()
    with capstone.save(table, tmp_path / "data.csv", tmp_path).open(encoding="utf-8-sig") as file:
        row = next(csv.DictReader(file, quoting=csv.QUOTE_NONNUMERIC))
    assert row["unique_id"] == (name if name[0].isalpha() else f"'{name}")
    assert row["point"] == data.iloc[-1, 0]


def test_saving_never_overwrites_the_input(tmp_path):
    source, table = tmp_path / "data_forecast.csv", pd.DataFrame({"point": [1.0]})
    source.write_text("mine")
    saved = capstone.save(table, source, tmp_path)
    saved.unlink()
    saved.hardlink_to(source)
    with pytest.raises(ValueError, match="overwrite"):
        capstone.save(table, source, tmp_path)
    assert source.read_text() == "mine"


def test_colab_is_asked_for_a_missing_file_and_sent_the_result(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert capstone.find_file("sales.csv").name == "sales.csv"  # elsewhere, nothing is asked
    sent = []
    files = types.SimpleNamespace(upload=lambda: {"Sales 2024.csv": b""}, download=sent.append)
    monkeypatch.setitem(sys.modules, "google.colab", types.ModuleType("google.colab"))
    monkeypatch.setitem(sys.modules, "google.colab.files", files)
    assert capstone.find_file("sales.csv").name == "Sales 2024.csv"
    (tmp_path / "sales.csv").touch()
    assert capstone.find_file("folder/sales.csv").name == "sales.csv"
    capstone.offer_download(tmp_path / "out.csv")
    assert sent == [str(tmp_path / "out.csv")]
