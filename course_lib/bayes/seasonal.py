"""The improved model: a season, holidays, a moving level, and heavy-tailed shocks in common."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyro
import pyro.distributions as dist
import torch
from pyro.contrib.forecast import ForecastingModel
from pyro.infer.autoguide import init_to_mean
from torch import Tensor

from course_lib.bayes import clock
from course_lib.bayes.fitting import PyroForecaster, as_tensor
from course_lib.bayes.level import SPANS, MovingLevel
from course_lib.bayes.units import Units
from course_lib.calendars import Calendar, read_calendar, rows_to_sunday
from course_lib.timeline import infer_step


class SeasonalModel(ForecastingModel):
    """Value = pattern + calendar + level + shock, in units of one row's noise.

    `typical` and `exposure` are (phase, series), from `Units`. The covariates are each row's
    phase, the phase at that time on a Sunday, its age (1 at the first row, 0 at the cutoff), and
    the calendar's columns, holiday first.
    """

    def __init__(self, typical: Tensor, exposure: Tensor, joint: bool = True) -> None:
        super().__init__()
        self.typical, self.exposure, self.joint = typical, exposure, joint
        self.season, self.series = typical.shape

    def own(self, name: str, spread: float) -> Tensor:
        """An unknown for each series, with a normal prior around 0."""
        return pyro.sample(name, dist.Normal(torch.zeros(self.series), spread).to_event(1))

    def common(self, name: str, spread: float) -> Tensor:
        """One unknown for all the series, unless they are to be independent."""
        zeros = torch.zeros(1 if self.joint else self.series)
        return pyro.sample(f"common_{name}", dist.Normal(zeros, spread).to_event(1))

    def model(self, zero_data: Tensor, covariates: Tensor) -> None:
        phase, sunday = covariates[:, :2].long().T
        age, holiday, calendar = covariates[:, 2:3], covariates[:, 3:4], covariates[:, 3:]

        # Each phase has its own size of noise, and its own height, which may have been changing.
        size = self.own("size", 1.0)
        with pyro.plate("phase", self.season, dim=-1):
            noisiness = self.common("noisiness", 0.5) + self.own("noisiness", 0.3)
            scale = 0.2 + torch.exp(size + noisiness)
            height = self.common("pattern", 0.7) + self.own("pattern", 0.7)
            pattern = self.typical + scale * height
            change = scale * (self.common("change", 0.7) + self.own("change", 0.7))
        scale, usual = scale[..., phase, :], pattern[..., phase, :]
        progress = time_to_change(age) * (2 / 3 - age.clamp(min=0).sqrt())
        prediction = usual + change[..., phase, :] * progress

        # A holiday goes most of the way to being a Sunday, and is less predictable.
        to_sunday = holiday * (pattern[..., sunday, :] - usual)
        pull = 0.8 + self.common("pull", 0.15) + self.own("pull", 0.15)
        with pyro.plate("column", calendar.shape[1], dim=-1):
            effect = pyro.sample("effect", dist.Laplace(torch.zeros(self.series), 0.3).to_event(1))
        prediction = prediction + pull * to_sunday + scale * (calendar @ effect)
        scale = torch.hypot(scale, to_sunday / 4)

        # The level makes lasting moves, 12 in the training period, and passing ones every row.
        exposure = torch.lerp(self.exposure[phase], self.exposure[sunday], 0.8 * holiday)
        ramps = level_ramps(age)
        with pyro.plate("stretch", ramps.shape[1], dim=-1):
            moves = self.common("moves", 0.55) + self.own("moves", 0.3)
        prediction = prediction + exposure * (ramps @ moves)
        self.predict(MovingLevel(exposure, self.memory(age), scale, self.shocks()), prediction)

    def memory(self, age: Tensor) -> Tensor:
        """How much the level heeds each span of recent rows: its own, and the average series'."""
        sources = len(SPANS) * (2 if self.joint and self.series > 1 else 1) + 1
        weights = torch.full((self.series, sources), 0.5)
        weights[:, -1] /= time_to_change(age)  # a short series must earn a level that wanders
        return pyro.sample("memory", dist.Dirichlet(weights).to_event(1))

    def shocks(self) -> dist.TorchDistribution:
        """Student-t shocks, correlated through one factor on which each series has a loading."""
        freedom, trend = 3 + torch.exp(1 + self.common("freedom", 1.0)), self.own("trend", 0.1)
        if not self.joint:
            return dist.StudentT(freedom, trend).to_event(1)
        loading = torch.tanh(0.5 + self.own("loading", 1.0))
        correlation = loading[..., None] * loading[..., None, :] + torch.diag_embed(1 - loading**2)
        return dist.MultivariateStudentT(freedom[..., 0], trend, torch.linalg.cholesky(correlation))


def level_ramps(age: Tensor, stretches: int = 12) -> Tensor:
    """Return (time, stretch): how much of each stretch's move has happened by each row.

    Each column averages 0 over the training rows, so that a move leaves the pattern alone.
    """
    elapsed = stretches * (1 - age)
    starts = torch.arange(int(elapsed.max().ceil()))
    ramps = (elapsed - starts).clamp(0, 1) - (1 - (starts + 0.5) / stretches).clamp(min=0)
    return ramps * time_to_change(age)


def time_to_change(age: Tensor) -> float:
    """Return 1, or less for under 2,160 training rows: a random walk moves less in less time."""
    return min(int((age >= 0).sum()) / 2160, 1) ** 0.5


@dataclass(eq=False, kw_only=True)
class SeasonalForecaster(PyroForecaster):
    """A joint Bayesian forecast of one or more series that share a season.

    Each series gets the transform that suits it. Whole numbers from 0 up are forecast as counts,
    and other data that was never negative stays so. A row's phase comes from its date, so rows
    may be missing. Training needs two seasons; use `season=1` for data that has none.

    Attributes:
        calendar: A function from dates to columns known in advance, such as
            `calendars.Holidays("US")`. Where the season is a week of whole days, a "holiday"
            column pulls a day towards Sunday. Every column also has an effect of its own.
        joint: False shares nothing between the series, as if each had been fitted alone.
        network: Builds the Pyro model, from the arguments of `SeasonalModel`.
        units: After `fit`, the scale that the model works on.
    """

    steps: int = 100
    learning_rate: float = 0.1
    n_samples: int = 400
    calendar: Calendar | None = None
    joint: bool = True
    network: Callable[[Tensor, Tensor, bool], ForecastingModel] = SeasonalModel

    def _prepare(self, train: pd.DataFrame) -> None:
        self._step, self._rows = infer_step(train.index), len(train)
        clock.check_gaps(train.index, self._step, self.season)
        phase = clock.ticks(train.index, self._step) % self.season
        calendar = read_calendar(self.calendar, train.index).to_numpy()
        self._calendar_size = np.maximum(np.abs(calendar).max(axis=0), 1)
        self.units = Units.learn(train.to_numpy(), phase, self.season, calendar[:, 0] == 0)

    def _network(self) -> ForecastingModel:
        typical, exposure = as_tensor(self.units.typical), as_tensor(self.units.exposure)
        return self.network(typical, exposure, self.joint)

    def _encode(self, train: pd.DataFrame) -> np.ndarray:
        return self.units.encode(train.to_numpy())

    def _decode(self, draws: Tensor) -> np.ndarray:
        return self.units.decode(draws.numpy())

    def _known(self, dates: pd.DatetimeIndex) -> np.ndarray:
        phase = sunday = clock.ticks(dates, self._step) % self.season
        if clock.is_week(self.season, self._step):
            sunday = (phase + rows_to_sunday(dates, self.season)) % self.season
        age = 1 - np.arange(1, len(dates) + 1) / self._rows
        calendar = read_calendar(self.calendar, dates) / self._calendar_size
        return np.column_stack([phase, sunday, age, calendar])

    def _options(self) -> dict[str, Any]:
        # Without the clone, unknowns whose priors share a tensor would share one parameter.
        return {"init_loc_fn": lambda site: init_to_mean(site).clone(), "init_scale": 0.15}
