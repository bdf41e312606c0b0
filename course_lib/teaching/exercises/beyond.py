"""Checks for lessons 40 to 42."""

from collections.abc import Callable

import numpy as np

from course_lib.teaching.exercises import exercise, expect


@exercise
def mean_mase(answer: Callable) -> None:
    train = [np.array([1.0, 5, 2, 6, 3, 7]), np.array([100.0, 300, 200, 400])]
    test = np.array([[4.0, 8], [300, 500]])
    forecast = np.array([[6.0, 6], [350, 450]])
    mistakes = {
        "pooling the errors lets the big series drown the small one. Scale each first.": 26 / 50.5,
        "the scale compares rows one season apart, not neighbours.": (2 / 3.6 + 0.3) / 2,
        "that is the total over the series. Take their mean.": 2.5,
    }
    hint = "divide each series' MAE by its own seasonal naive error in training, then average."
    expect(answer(train, test, forecast, 2), 1.25, hint, mistakes)


@exercise
def closest_mix(answer: Callable) -> None:
    curves, values = np.array([[1.0, 1, 1, 1], [0, 1, 2, 3]]), np.array([1.0, 4, 3, 8])
    mistakes = {"those are the coefficients. Mix the curves with them: theta @ curves.": [1, 2]}
    hint = "solve for theta with np.linalg.lstsq(curves.T, values), then mix the curves."
    expect(answer(values, curves), [1, 3, 5, 7], hint, mistakes)


@exercise
def to_patches(answer: Callable) -> None:
    mistakes = {
        "that drops the newest rows, which matter most. Drop the oldest.": [[0, 1, 2], [3, 4, 5]],
        "each row of the result should be one patch.": [[2, 5], [3, 6], [4, 7]],
    }
    hint = "keep the newest whole patches, and reshape them to (token, patch)."
    expect(answer(np.arange(8.0), 3), [[2, 3, 4], [5, 6, 7]], hint, mistakes)
    expect(answer(np.arange(4.0), 2), [[0, 1], [2, 3]], "an exact fit should lose no rows.")


@exercise
def attend(answer: Callable) -> None:
    queries, keys, values = np.random.default_rng(0).normal(size=(3, 3, 4))

    def mixed(divisor: float, axis: int) -> np.ndarray:
        scores = np.exp(queries @ keys.T / divisor)
        return scores / scores.sum(axis=axis, keepdims=True) @ values

    mistakes = {
        "divide the scores by the square root of the width before the softmax.": mixed(1, axis=1),
        "each query's weights must add up to 1: normalise along axis 1.": mixed(2, axis=0),
    }
    hint = "take the softmax of each row of queries @ keys.T / √width, then multiply by values."
    expect(answer(queries, keys, values), mixed(2, axis=1), hint, mistakes)


@exercise
def quantile_loss(answer: Callable) -> None:
    actual, forecast = np.array([10.0, 10, 10, 10]), np.array([4.0, 8, 10, 14])
    mistakes = {
        "the costs are swapped. At 0.9, forecasting too low is the dear mistake.": 1.1,
        "that is the MAE. Weigh the two directions differently.": 3.0,
    }
    hint = "a forecast too low costs quantile × miss, and one too high (1 - quantile) × miss."
    expect(answer(actual, forecast, 0.9), 1.9, hint, mistakes)


@exercise
def find_copy(answer: Callable) -> None:
    corpus = np.random.default_rng(0).normal(size=40).cumsum()
    hint = "return the row where the best-correlated run starts."
    mistakes = {"that is where the copy ends. Return where it starts.": 19}
    expect(answer(corpus[12:20].copy(), corpus), 12, hint, mistakes)
    rescaled = "a copy in other units is still a copy. Compare by correlation, not by distance."
    expect(answer(50 * corpus[25:33] + 1000, corpus), 25, rescaled)
    expect(answer(corpus[-8:].copy(), corpus), 32, "the last run of the corpus counts too.")
