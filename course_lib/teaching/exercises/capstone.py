"""Checks for lesson 43."""

import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from course_lib.teaching.exercises import Hint, exercise, expect

METER = "Day;Litres\n03/04/2024;1,250\n04/04/2024;-1\n05/04/2024;1,500\n"


@exercise
def read_meter(answer: Callable) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "meter.csv"
        path.write_text(METER, encoding="utf-8")
        data = answer(path)
    if not isinstance(data, pd.DataFrame):
        raise Hint("return the table that datasets.read_file gives you.")
    if list(data.index) != list(pd.date_range("2024-04-03", periods=3)):
        raise Hint("the rows are three days in April, so the day comes first.")
    mistakes = {
        "the comma is a decimal mark here: 1,250 is a litre and a quarter.": [1250, 0, 1500],
        "the meter writes -1 when it has no reading. Pass that as missing.": [1.25, -1, 1.5],
    }
    litres = data.iloc[:, 0].fillna(0)
    expect(litres, [1.25, 0, 1.5], "pass both decimal= and missing=.", mistakes)


@exercise
def pinball_loss(answer: Callable) -> None:
    actual, forecast = np.array([10.0, 20, 30, 40]), np.array([12.0, 12, 32, 30])
    mistakes = {
        "the weights are swapped. A high quantile pays more when the outcome is above it.": 1.35,
        "that is the MAE. Weigh outcomes above and below the forecast differently.": 5.5,
        "that is the total. Take the mean.": 16.6,
    }
    hint = "charge q for each unit above the forecast, and 1 - q for each unit below it."
    expect(answer(actual, forecast, 0.9), 4.15, hint, mistakes)


@exercise
def simplest_good_enough(answer: Callable) -> None:
    losses = pd.Series({"Naive": 250.0, "ETS": 208.0, "Dense net": 203.0, "GAN": 200.0})
    got = [answer(losses, tolerance) for tolerance in (0.05, 0.02, 0.0)]
    if got == ["GAN"] * 3:
        raise Hint("that is always the lowest loss. Allow (1 + tolerance) times the lowest.")
    if got != ["ETS", "Dense net", "GAN"]:
        raise Hint("return the first name whose loss is at most (1 + tolerance) times the lowest.")
