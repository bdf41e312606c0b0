"""Checks for lessons 21 to 29."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from course_lib.teaching.exercises import Hint, exercise, expect


@exercise
def dilated_filter(answer: Callable) -> None:
    values, weights = np.array([3.0, 1, 4, 1, 5, 9, 2, 6]), np.array([1.0, 10, 100])
    for dilation in (2, 1, 3):
        spaced = np.zeros(2 * dilation + 1)
        spaced[::dilation] = weights
        full = np.convolve(values, spaced[::-1])
        mistakes = {
            "the weights are reversed: the last one is for today.": np.convolve(values, spaced)[:8],
            "that reads the future. Put all the zeros in front.": full[dilation:][:8],
            "the dilation has no effect yet.": np.convolve(values, weights[::-1])[:8],
        }
        hint = "Pad with (len(weights) - 1) × dilation zeros, and slice with a step."
        expect(answer(values, weights, dilation), full[:8], hint, mistakes)


@exercise
def receptive_field(answer: Callable) -> None:
    for size, dilations in [(3, [1, 2, 4]), (5, [1]), (2, [1, 1, 8])]:
        added = (size - 1) * sum(dilations)
        mistakes = {
            "count today as well.": added,
            "each layer adds kernel_size - 1 gaps, not kernel_size.": size * sum(dilations),
        }
        hint = "start from one day, and add (kernel_size - 1) × dilation for each layer."
        expect(answer(size, dilations), added + 1, hint, mistakes)


@exercise
def lstm_update(answer: Callable) -> None:
    old, write, keep, candidate, show = np.array(
        [[2, -1], [0.3, 0.6], [0.9, 0.2], [0.5, 0.8], [0.4, 0.7]]
    )
    new, forgetful = keep * old + write * candidate, (1 - keep) * old + write * candidate
    mistakes = {
        "despite its name, the forget gate is the share to keep.": (
            forgetful,
            show * np.tanh(forgetful),
        ),
        "the cell passes through a tanh on its way out.": (new, show * new),
        "the output comes from the new cell, not the old one.": (new, show * np.tanh(old)),
    }
    hint = "Return the cell first: what is kept plus what is written."
    expect(answer(old, write, keep, candidate, show), (new, show * np.tanh(new)), hint, mistakes)


@exercise
def lstm_parameters(answer: Callable) -> None:
    for features, units in [(1, 128), (3, 10)]:
        one = units * (features + units + 1)
        mistakes = {
            "the candidate has weights too, besides the three gates.": 3 * one,
            "each gate also reads the previous output, through U.": 4 * units * (features + 1),
            "add the biases.": 4 * (one - units),
        }
        hint = "there are four dense layers, each from features + units inputs to units outputs."
        expect(answer(features, units), 4 * one, hint, mistakes)


@exercise
def known_in_advance(answer: Sequence[str]) -> None:
    known = {
        "public holiday": "holidays are fixed long before.",
        "rain forecast issued today": "a forecast issued today is known today, right or wrong.",
        "planned discount": "you set the discount yourself, so you know it.",
    }
    for name in answer:
        if name in ("measured rainfall", "number of customers"):
            raise Hint(f"tomorrow's {name} is not known until tomorrow. It is a past covariate.")
        if name not in known:
            raise Hint(f"{name!r} is not one of the five names. Give a list of them.")
    for name, reason in known.items():
        if name not in answer:
            raise Hint(f"one is missing: {reason}")


@exercise
def two_input_network(answer: Callable) -> None:
    network = answer()
    if len(getattr(network, "inputs", ())) != 2:
        raise Hint("make two keras.Input objects, and return keras.Model([window, month], ...).")
    tables = [layer for layer in network.layers if type(layer).__name__ == "Embedding"]
    if [(table.input_dim, table.output_dim) for table in tables] != [(12, 3)]:
        raise Hint("a month is a category. Pass it through Embedding(12, 3).")
    forecast = np.asarray(network([np.ones((2, 7)), np.array([0, 11])]))
    if forecast.shape != (2, 1) or network.count_params() != 12 * 3 + 11:
        raise Hint("concatenate the 7 days and the 3 embedded numbers, and end with Dense(1).")


@exercise
def wire_blocks(answer: Callable) -> None:
    window = np.array([8.0, 16.0])
    blocks = [lambda x, share=share: (share * x, x[-1:]) for share in (0.25, 0.5, 0.1)]
    mistakes = {
        "the second block reads the window minus the first backcast, not that backcast.": [22],
        "every block read the same window. Subtract each backcast.": [48],
        "subtract from the running residual, not from the first window.": [38],
        "that is the last block's forecast. Add them all up.": [6],
    }
    hint = "Keep a residual, which loses each backcast, and a total, which gains each forecast."
    expect(answer(window, blocks), [16 + 12 + 6], hint, mistakes)


@exercise
def mended_layer(answer: Any) -> None:
    if not isinstance(answer, type):
        raise Hint("pass the class itself, with no brackets after it.")
    layer, inputs = answer(5), np.random.default_rng(0).normal(size=(20, 3)).astype("float32")
    first = np.asarray(layer(inputs))
    if not layer.trainable_weights or not np.array_equal(first, layer(inputs)):
        raise Hint("it still makes a new Dense in call. Make it in __init__, and keep it on self.")
    if first.shape != (20, 5) or first.min() < 0:
        raise Hint("keep the layer as it was meant: `units` outputs, through a ReLU.")


@exercise
def split_conformal(answer: Callable) -> None:
    errors = np.random.default_rng(0).permutation(np.arange(1.0, 31) ** 2)
    errors[::2] *= -1
    for level, rank in [(0.9, 28), (0.8, 25)]:
        mistakes = {
            "rank the sizes of the errors: take np.abs first.": np.sort(errors)[rank - 1],
            "ranks count from 1, and Python's positions from 0.": (rank + 1) ** 2,
            "use n + 1, not n: tomorrow's error is one of the group.": (rank - 1) ** 2,
            "np.quantile is a little too small. Use the rank.": np.quantile(abs(errors), level),
        }
        hint = "sort the absolute errors, and take number ⌈(n + 1) × level⌉."
        expect(answer(errors, level), rank**2, hint, mistakes)


@exercise
def adapt_aim(answer: Callable) -> None:
    for missed, change in [(True, 0.009), (False, -0.001)]:
        mistakes = {
            "the sign is reversed: a miss must raise the aim.": 0.93 - change,
            "a hit must lower the aim a little, or it could only ever grow.": 0.93 + 0.01 * missed,
        }
        hint = "add rate × (miss - the share of misses that `level` allows)."
        expect(answer(0.93, missed, 0.9, 0.01), 0.93 + change, hint, mistakes)


@exercise
def roll_forward(answer: Callable) -> None:
    window = np.array([1.0, 2, 4])
    mistakes = {
        "the window never moves. Append each forecast and drop the oldest value.": [9, 9, 9],
        "the window grows. Drop its oldest value each time.": [9, 19, 39],
    }
    hint = "Forecast, put that at the end of the window, drop the first value, and repeat."
    expect(answer(lambda x: x[0] + 2 * x[-1], window, 3), [9, 20, 44], hint, mistakes)


@exercise
def future_dates(answer: Callable) -> None:
    cutoff = pd.Timestamp("2024-02-27")
    dates = list(pd.DatetimeIndex(answer(cutoff, 4)))
    if cutoff in dates:
        raise Hint("the cutoff is already known. The first forecast is for the day after it.")
    if dates != list(pd.date_range("2024-02-28", "2024-03-02")):
        raise Hint("return `horizon` consecutive days. pd.date_range takes periods=.")


@exercise
def worst_day_share(answer: Callable) -> None:
    errors = np.array([1.0, -6, 2, 3])
    for power, share in [(2, 36 / 50), (1, 6 / 12)]:
        mistakes = {"a large negative error is large too: take np.abs first.": 9 / 50}
        hint = "raise the absolute errors to `power`, and divide the largest by their sum."
        expect(answer(errors, power), share, hint, mistakes)


@exercise
def mean_shortfall(answer: Callable) -> None:
    actual, lower = np.array([10.0, 4, 9, 7, 12]), np.array([8.0, 9, 9, 8, 9])
    mistakes = {
        "average over the days that fell below the bound, not over all days.": 6 / 5,
        "a value on the bound is inside the interval.": 2,
        "give the distance as a positive number.": -3,
    }
    expect(answer(actual, lower), 3, "select the days where actual < lower.", mistakes)


@exercise
def chance_of_a_fluke(answer: Callable) -> None:
    for tests, threshold in [(8, 0.05), (40, 0.01)]:
        mistakes = {
            "that is the expected number of flukes, which can pass 1.": tests * threshold,
            "that is the chance of no fluke at all.": (1 - threshold) ** tests,
        }
        hint = "first find the chance that every test stays above the threshold."
        expect(answer(tests, threshold), 1 - (1 - threshold) ** tests, hint, mistakes)


@exercise
def win_rate(answer: Callable) -> None:
    actual, model, naive = np.array(
        [[10.0, 20, 30, 40, 50], [11, 15, 29, 42, 47], [13, 21, 33, 38, 50]]
    )
    mistakes = {
        "a tie is not a win.": 0.6,
        "compare the sizes of the errors: take np.abs.": np.mean(model - actual < naive - actual),
    }
    hint = "count the days on which the model's absolute error is the smaller, as a share."
    expect(answer(actual, model, naive), 0.4, hint, mistakes)


@exercise
def honest_checkpoint(answer: Callable) -> None:
    validation, test = np.array([9.0, 5, 6, 7]), np.array([30.0, 24, 21, 26])
    mistakes = {
        "that lets the test set choose the epoch.": 21,
        "that is the validation loss. Report the test loss of its best epoch.": 5,
        "that is the last epoch. Let validation choose.": 26,
    }
    expect(answer(validation, test), 24, "find the best validation epoch with np.argmin.", mistakes)


@exercise
def newest_first(answer: Callable) -> None:
    result = answer(np.array([1.0, 2, 3, 4, 5]), 3)
    if not isinstance(result, tuple) or len(result) != 2:
        raise Hint("return two arrays: the inputs and the labels.")
    inputs, labels = result
    mistakes: dict[str, Any] = {"put the newest price first.": [[1, 2, 3], [2, 3, 4]]}
    expect(inputs, [[3, 2, 1], [4, 3, 2]], "Each row is one window, reversed.", mistakes)
    mistakes = {
        "that label is the window's oldest price: model 9's bug.": [1, 2],
        "that label is the window's newest price, which is already known.": [3, 4],
    }
    expect(np.ravel(labels), [4, 5], "Each label is the price after its window.", mistakes)
