"""Scales on which a move means the same at every level of a series.

- "log", for prices and other positive values: a move is a ratio.
- "sqrt", for counts, whose noise grows with their square root. It allows zeros.
- "difference", for values of either sign: a move stays in the data's units.
"""

from collections.abc import Sequence

import numpy as np

from course_lib.scaling import log_prices

NAMES = ("auto", "log", "sqrt", "difference")


def check_name(name: str, allowed: Sequence[str] = NAMES) -> None:
    """Raise unless `name` is one of the `allowed` transforms."""
    if name not in allowed:
        raise ValueError(f"transform must be one of {list(allowed)}, not {name!r}.")


def choose(name: str, train: np.ndarray) -> str:
    """Return `name`, or for "auto" the transform that suits the training values."""
    if name != "auto":
        return name
    if train.min() < 0:
        return "difference"
    small_counts = train.min() < 20 and (train == train.round()).all()  # a zero may yet come
    return "sqrt" if train.min() == 0 or small_counts else "log"


def forward(name: str, values: np.ndarray) -> np.ndarray:
    """Put `values` on the scale called `name`."""
    if name == "log":
        return log_prices(values, 'Pass transform="sqrt" for zeros, "difference" for negatives')
    if name == "sqrt":
        if values.min() < 0:
            raise ValueError(
                f"A square root needs values of at least 0, and the data has {values.min():g}. "
                'Pass transform="difference".'
            )
        return np.sqrt(values)
    return values


def inverse(name: str, levels: np.ndarray) -> np.ndarray:
    """Undo `forward`. A count never comes back negative."""
    if name == "log":
        return np.exp(levels)
    return np.maximum(levels, 0) ** 2 if name == "sqrt" else levels
