import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from course_lib.windowing import make_windows, split, split_windows, windows_at

small = st.integers(1, 8)


@given(small, small, st.integers(0, 30))
def test_every_target_directly_follows_its_window(window, horizon, spare):
    rows = np.arange(window + horizon + spare)
    inputs, targets = make_windows(rows, window, horizon)
    assert (inputs.shape, targets.shape) == ((spare + 1, window), (spare + 1, horizon))
    runs = np.arange(spare + 1)[:, None] + np.arange(window + horizon)
    np.testing.assert_array_equal(np.hstack([inputs, targets]), runs)
    np.testing.assert_array_equal(windows_at(rows, inputs[:, -1], window), inputs)


@given(small, small, st.integers(16, 40), st.integers(8, 20), st.integers(8, 20))
def test_each_part_holds_exactly_its_own_targets(window, horizon, train, validation, test):
    rows = np.arange(train + validation + test)
    parts = split(rows, validation, test)
    np.testing.assert_array_equal(np.concatenate(parts), rows)
    windows = split_windows(rows, window, horizon, validation, test)
    for part, (inputs, targets) in zip(parts, windows, strict=True):
        assert set(targets.ravel()) == set(part[part >= window])
        assert (inputs.max(axis=1) < targets.min(axis=1)).all()


def test_windows_of_a_table_are_read_only_views():
    values = np.arange(40.0).reshape(20, 2)
    inputs, targets = make_windows(values, 5, 3)
    assert (inputs.shape, targets.shape) == ((13, 5, 2), (13, 3, 2))
    np.testing.assert_array_equal(targets[1], values[6:9])
    assert np.shares_memory(inputs, values) and np.shares_memory(targets, values)
    assert not inputs.flags.writeable


def test_sizes_are_counts_or_shares():
    series = pd.Series(range(100), pd.date_range("2020", periods=100))
    assert [len(part) for part in split(series, 0.1, 25)] == [65, 10, 25]
    assert [len(part) for part in split(series, 0, 0)] == [100, 0, 0]


BACKWARDS = pd.Series(range(30), pd.date_range("2020", periods=30)[::-1])


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: make_windows([1, 2, 3], 3), "too short"),
        (lambda: make_windows([1, np.nan, 3], 1), "NaN"),
        (lambda: make_windows(["a", "b"], 1), "numeric"),
        (lambda: make_windows([1, 2, 3], 0), "window"),
        (lambda: make_windows([1, 2, 3], 1, 1.5), "horizon"),
        (lambda: make_windows(BACKWARDS, 2), "sort"),
        (lambda: split(BACKWARDS), "sort"),
        (lambda: split(np.arange(10), 5, 5), "too few"),
        (lambda: split(np.arange(10), -1), "validation"),
        (lambda: split_windows(np.arange(30), 4, 3, validation=2), "validation part"),
        (lambda: windows_at(np.arange(10), np.array([2]), 4), "too early"),
    ],
)
def test_bad_input_is_refused(call, words):
    with pytest.raises(ValueError, match=words):
        call()
