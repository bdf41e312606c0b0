"""Noise with a memory: each row's surprise moves the level at which the next rows are expected."""

from copy import copy
from typing import Any

import pyro.distributions as dist
import torch
from pyro.contrib.forecast.util import reshape_batch
from torch.nn.functional import pad

SPANS = (1, 4, 24, 168)  # the level is a blend of estimates from this many latest rows


def recent_sums(values: torch.Tensor) -> torch.Tensor:
    """Sum each span of rows before each row: (..., time, series) to (..., time, span, series)."""
    totals = pad(values.cumsum(-2), (0, 0, 1, 0))
    start = (torch.arange(values.shape[-2])[:, None] - torch.tensor(SPANS)).clamp(min=0)
    earlier = totals.index_select(-2, start.ravel()).unflatten(-2, start.shape)
    return totals[..., :-1, None, :] - earlier


class MovingLevel(dist.TorchDistribution):
    """Residuals, (time, series), that equal exposure × level + scale × shock.

    The level is a blend of recent residuals. It follows from the past, so nothing has to be
    inferred row by row, and that makes the model quick to fit.

    Args:
        exposure: How strongly each row feels the level, (time, series). About 1 on average.
        weights: The blend, (..., 1, series, source). The sources are a series' own `SPANS`, then
            optionally those of the average series, and last 0, to which the level fades.
        scale: The size of each row's shock, (..., time, series).
        shocks: The distribution of one row's shocks, with batch shape () or (..., 1).
    """

    arg_constraints = {}  # noqa: RUF012
    support = dist.constraints.independent(dist.constraints.real, 2)

    def __init__(
        self, exposure: torch.Tensor, weights: torch.Tensor, scale: torch.Tensor, shocks: Any
    ) -> None:
        self.exposure, self.weights, self.scale, self.shocks = exposure, weights, scale, shocks
        # By least squares, a span's level is sum(exposure × residual) / sum(exposure²). The floor
        # keeps rows that barely feel the level, such as a station's closed hours, from setting it.
        self.evidence = recent_sums(exposure**2).clamp(min=0.1)
        self.past = scale[..., :0, :]  # the residuals that are already known
        super().__init__(scale.shape[:-2], scale.shape[-2:], validate_args=False)

    def blend(self, levels: torch.Tensor) -> torch.Tensor:
        """Blend each span's level, (..., time, span, series), into one: (..., time, series)."""
        weights = self.weights[..., :-1].mT
        if weights.shape[-2] > len(SPANS):
            levels = torch.cat([levels, levels.mean(-1, keepdim=True).expand_as(levels)], dim=-2)
        return (weights * levels).sum(-2)

    def log_prob(self, value: torch.Tensor) -> torch.Tensor:
        level = self.blend(recent_sums(self.exposure * value) / self.evidence)
        shocks = (value - self.exposure * level) / self.scale
        return self.shocks.log_prob(shocks).sum(-1) - self.scale.log().sum((-2, -1))

    def sample(self, sample_shape: Any = ()) -> torch.Tensor:
        """Run on from `past`, a row at a time, each path feeding back its own values."""
        if sample_shape:
            raise NotImplementedError("Draw several paths inside a pyro.plate instead.")
        known, rows = self.past.shape[-2], self.event_shape[0]
        totals = pad((self.exposure[:known] * self.past).cumsum(-2), (0, 0, 1, rows))
        shocks = (
            self.shocks.sample((rows,)).movedim(0, -2).reshape(self.scale[..., known:, :].shape)
        )
        paths = self.scale[..., known:, :] * shocks
        starts = (torch.arange(known + rows)[:, None] - torch.tensor(SPANS)).clamp(min=0)
        for step, row in enumerate(range(known, known + rows)):
            sums = totals[..., row, None, :] - totals.index_select(-2, starts[row])
            level = self.blend(sums.unsqueeze(-3) / self.evidence[row]).squeeze(-2)
            paths[..., step, :] += self.exposure[row] * level
            totals[..., row + 1, :] = totals[..., row, :] + self.exposure[row] * paths[..., step, :]
        return paths.reshape(self.shape())

    def prefix_condition(self, data: torch.Tensor) -> "MovingLevel":
        """Return the distribution of the rows after `data`. Pyro calls this to forecast."""
        future = copy(self)
        future.past = data.squeeze(-3)
        future._event_shape = self.scale[..., data.shape[-2] :, :].shape[-2:]
        return future

    def expand(self, batch_shape: Any, _instance: Any = None) -> "MovingLevel":
        """Accept the axes of length 1 that Pyro adds to line a distribution up with its plates."""
        same = copy(self)
        same._batch_shape = torch.Size(batch_shape)
        return same


reshape_batch.register(MovingLevel, MovingLevel.expand)
