"""CRPS as a loss, which a generator can minimise beside fooling its discriminator."""

import torch
from torch import Tensor


def crps_loss(real: Tensor, fake: Tensor) -> Tensor:
    """Estimate the CRPS of `fake`, (draw, batch, output), from two or more draws."""
    miss = (fake - real).abs().mean()
    spread = (fake - fake.roll(1, dims=0)).abs().mean()  # each draw against its neighbour
    return miss - spread / 2


def path_crps_loss(real: Tensor, fake: Tensor, horizon: int) -> Tensor:
    """CRPS summed over `horizon` steps, half on the shocks and half on their running totals.

    Shocks of the right size can still cancel each other, leaving a path far too narrow.
    The last axis holds (step, target), flattened.
    """
    growth = torch.arange(1, horizon + 1).to(real).sqrt()[:, None]  # of a random walk's spread
    totals = [x.unflatten(-1, (horizon, -1)).cumsum(dim=-2) / growth for x in (real, fake)]
    return horizon * (crps_loss(real, fake) + crps_loss(*totals)) / 2
