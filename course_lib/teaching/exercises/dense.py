"""Checks for lesson 20."""

from collections.abc import Callable

import numpy as np

from course_lib.teaching.exercises import exercise, expect


@exercise
def dense_parameters(answer: Callable) -> None:
    for window, units, horizon in [(7, 128, 1), (30, 128, 7), (5, 16, 3)]:
        weights = window * units + units * horizon
        mistakes = {
            "those are the weights. Every unit and every output also has a bias.": weights,
            "the output layer has a bias for each step too.": weights + units,
        }
        hint = "a Dense layer has inputs × outputs weights, and a bias for each output."
        expect(answer(window, units, horizon), weights + units + horizon, hint, mistakes)


@exercise
def back_to_dollars(answer: Callable) -> None:
    windows = np.array([[90.0, 95, 100], [210, 205, 200]])
    ratios = np.array([[0.1, 0.2], [-0.1, 0.0]])
    last = windows[:, -1:]
    mistakes = {
        "the anchor is each window's last price, not its first.": windows[:, :1] * np.exp(ratios),
        "1 + ratio is only an approximation. Undo the log with np.exp.": last * (1 + ratios),
        "the anchors were spread across the steps. Keep their axis: windows[:, -1:].": (
            windows[:, -1] * np.exp(ratios)
        ),
    }
    hint = "multiply each window's last price by the exponential of its ratios."
    expect(answer(windows, ratios), last * np.exp(ratios), hint, mistakes)
