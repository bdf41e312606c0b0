from dataclasses import replace

import numpy as np
import pytest

from course_lib.baselines import Naive, RecentSeasons
from tests.contract import predictable

DATA = predictable(60).assign(z=lambda frame: -frame["y"])


def test_the_long_frame_has_a_row_per_target_cutoff_and_step():
    forecast = RecentSeasons(12, 3).fit(DATA).predict(DATA, 4, DATA.index[[40, 50, 59]])
    frame = forecast.to_frame()
    assert list(frame)[:5] == ["unique_id", "cutoff", "ds", "step", "point"]
    assert len(frame) == 24
    row = frame.set_index(["unique_id", "cutoff", "step"]).loc["z", DATA.index[50], 2]
    assert row["ds"] == DATA.index[52]
    assert row["point"] == np.median(DATA["z"].iloc[[16, 28, 40]])
    assert row["lower_90"] == forecast.interval(0.9)[0][1, 1, 1]


def test_an_interval_that_is_not_held_names_conformal():
    point = Naive().fit(DATA).predict(DATA)
    with pytest.raises(ValueError, match=r"intervals\.Conformal"):
        point.interval(0.9)
    stored = replace(point, quantiles={0.1: point.point - 1, 0.9: point.point + 1})
    np.testing.assert_array_equal(stored.interval(0.8)[1], point.point + 1)
    with pytest.raises(ValueError, match=r"\[0.8\].*intervals\.Conformal"):
        stored.interval(0.9)
    with pytest.raises(ValueError, match="between 0 and 1"):
        stored.interval(90)


def test_the_future_cannot_be_scored():
    with pytest.raises(ValueError, match="no row for"):
        Naive().fit(DATA).predict(DATA).actual(DATA)
