import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from course_lib import scaling
from course_lib.scaling import Scaler

prices = arrays(float, (30, 2), elements=st.integers(1, 10_000).map(float))


@given(prices)
def test_scalers_match_scikit_learn_fitted_on_training_rows(values):
    for ours, theirs in [(Scaler.standard, StandardScaler), (Scaler.min_max, MinMaxScaler)]:
        scaler = ours(values[:20])
        scaled = scaler.transform(values)
        np.testing.assert_allclose(scaled, theirs().fit(values[:20]).transform(values), atol=1e-9)
        np.testing.assert_allclose(scaler.inverse(scaled), values)


@given(prices, st.integers(2, 29))
def test_no_later_row_changes_an_earlier_one(values, known):
    changed = np.concatenate([values[:known], values[known:] * 7])
    scaler = Scaler.standard(values[:known])
    for feature in (scaler.transform, scaling.recent_volatility):
        np.testing.assert_array_equal(feature(changed)[:known], feature(values)[:known])


@given(prices)
def test_log_ratios_ignore_the_level_and_can_be_undone(values):
    ratios = scaling.to_log_ratios(values, values[-1])
    np.testing.assert_allclose(
        scaling.to_log_ratios(9 * values, 9 * values[-1]), ratios, atol=1e-12
    )
    np.testing.assert_allclose(scaling.from_log_ratios(ratios, values[-1]), values)


def test_volatility_by_hand():
    assert scaling.recent_volatility([3, -6], decay=0.5) == pytest.approx([3, 27**0.5])


def test_a_log_refuses_a_price_at_zero():
    with pytest.raises(ValueError, match="positive"):
        scaling.log_returns([3, 0, 2])
