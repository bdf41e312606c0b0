"""Put any series on a scale where one set of priors makes sense, and take it back again."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from course_lib.scaling import Scaler


def choose_transform(values: np.ndarray) -> str:
    """Name the transform that suits one series: "count", "log", "root" or "none"."""
    if values.min() < 0:
        return "none"
    if (values == values.round()).all():
        return "count"
    if values.min() == 0:
        return "root"
    # Box and Cox's rule: the better transform has the smaller moves, in the data's own units.
    logs, middle = np.log(values), np.exp(np.log(values).mean())
    log_moves, root_moves = (np.abs(np.diff(v)).mean() for v in (logs, np.sqrt(values)))
    return "log" if log_moves * middle < root_moves * 2 * np.sqrt(middle) else "root"


def _transform(values: np.ndarray, transforms: list[str]) -> np.ndarray:
    # A count of 3 stands for anything from 3 to 4. Spreading it out leaves no pile of exact ties.
    jitter = np.random.default_rng(0).random(values.shape)
    values = values + jitter * [name == "count" for name in transforms]
    forward = {"count": np.sqrt, "root": np.sqrt, "log": np.log, "none": np.positive}
    return np.column_stack([forward[name](values[:, i]) for i, name in enumerate(transforms)])


@dataclass(frozen=True, eq=False)
class Units:
    """The model's scale: transformed, centred, and with the noise of one row about 1 in size.

    Attributes:
        transforms: For each series, the name from `choose_transform`.
        scaler: Centres and scales the transformed values.
        typical: A first guess at the pattern, in these units, (phase, series).
        exposure: How far each phase moves when the level does, (phase, series). A day that is
            10% busier adds much to the root of a noon count and little to a night's.
    """

    transforms: list[str]
    scaler: Scaler
    typical: np.ndarray
    exposure: np.ndarray

    @classmethod
    def learn(cls, train: np.ndarray, phase: np.ndarray, season: int, ordinary: np.ndarray) -> Self:
        """Measure `train`, (time, series), given each row's phase and whether it is no holiday."""
        transforms = [choose_transform(column) for column in train.T]
        values = pd.DataFrame(_transform(train, transforms))
        seasonal = values - values.rolling(season, center=True).mean().bfill().ffill()
        pattern = seasonal[ordinary].groupby(phase[ordinary]).median()
        pattern = pattern.combine_first(seasonal.groupby(phase).median()).to_numpy()
        rest = values - pattern[phase]
        least = 1e-3 * Scaler.standard(values).scale  # for a series with no noise at all
        noise = np.maximum(0.7 * rest.diff().abs().mean().to_numpy(), least)
        scaler = Scaler(rest.median().to_numpy(), noise)
        rooted = [name in ("count", "root") for name in transforms]
        exposure = np.where(rooted, np.maximum(pattern + scaler.centre, least), 1.0)
        return cls(transforms, scaler, pattern / noise, exposure / np.sqrt((exposure**2).mean(0)))

    def encode(self, values: np.ndarray) -> np.ndarray:
        """Put the data, (time, series), in these units."""
        return self.scaler.transform(_transform(values, self.transforms))

    def decode(self, scaled: np.ndarray) -> np.ndarray:
        """Return draws, (..., series), to the data's units. Counts become whole numbers."""
        values = self.scaler.inverse(scaled)
        for name, series in zip(self.transforms, np.moveaxis(values, -1, 0), strict=True):
            if name == "log":
                np.exp(series, out=series)
            elif name != "none":
                squared = series.clip(min=0) ** 2
                series[...] = np.floor(squared) if name == "count" else squared
        return values
