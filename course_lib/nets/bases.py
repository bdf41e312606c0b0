"""The fixed curves that an interpretable N-BEATS block mixes into its backcast and forecast."""

import numpy as np

KINDS = ("generic", "trend", "seasonal")


def trend_curves(length: int, degree: int = 2) -> np.ndarray:
    """Return 1, t, t², ... as t runs from 0 towards 1: (degree + 1, length)."""
    time = np.arange(length) / length
    return time ** np.arange(degree + 1)[:, None]


def seasonal_curves(length: int, season: int) -> np.ndarray:
    """Return waves that repeat every `season` rows and average zero: (season - 1, length)."""
    angles = 2 * np.pi * np.outer(np.arange(1, season // 2 + 1), np.arange(length)) / season
    return np.vstack([np.cos(angles), np.sin(angles)])[: season - 1]  # a last sine would be flat


def make_basis(kind: str, window: int, horizon: int, season: int) -> list[np.ndarray] | None:
    """Return the `basis` of an `NBeatsBlock` of one of `KINDS`. A generic block has none.

    The block reads `window` rows and then one season's shape, which the backcast leaves alone.
    """
    if kind == "generic":
        return None
    if kind == "trend":
        back, ahead = trend_curves(window), trend_curves(horizon)
    else:
        back, ahead = seasonal_curves(window, season), seasonal_curves(horizon, season)
    return [np.pad(back, [(0, 0), (0, season)]), ahead]
