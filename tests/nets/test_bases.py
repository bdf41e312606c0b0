import numpy as np
import pytest

from course_lib.nets.bases import make_basis, seasonal_curves, trend_curves


def test_trend_curves_are_powers_of_time():
    np.testing.assert_allclose(trend_curves(4)[:, 2], [1, 0.5, 0.25])


@pytest.mark.parametrize("season", [2, 7, 12])
def test_seasonal_curves_span_every_pattern_that_repeats_and_averages_zero(season):
    curves = seasonal_curves(2 * season, season)
    np.testing.assert_allclose(curves[:, :season], curves[:, season:], atol=1e-12)
    np.testing.assert_allclose(curves.mean(axis=1), 0, atol=1e-12)
    assert np.linalg.matrix_rank(curves, tol=1e-6) == len(curves) == season - 1


@pytest.mark.parametrize("kind", ["trend", "seasonal"])
def test_a_backcast_leaves_the_shape_inputs_alone(kind):
    back, ahead = make_basis(kind, window=8, horizon=3, season=4)
    assert (back.shape[1], ahead.shape[1]) == (12, 3)
    assert not back[:, 8:].any()
