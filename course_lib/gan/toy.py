"""A small problem whose true distribution is known, and two small networks to learn it.

A mood between -1 and 1 is known today. Tomorrow the price jumps by about +1 or about -1, and
the better the mood, the likelier the jump up.
"""

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn


def toy_outcomes(mood: ArrayLike, rng: np.random.Generator) -> np.ndarray:
    """Draw one price jump for each mood, from the true distribution."""
    chance_up = 0.5 + 0.4 * np.asarray(mood)
    peak = np.where(rng.random(chance_up.shape) < chance_up, 1.0, -1.0)
    return rng.normal(peak, 0.2)


class ToyGenerator(nn.Module):
    """Turns a mood, (batch, 1), and noise, (draw, batch, 2), into jumps, (draw, batch, 1)."""

    def __init__(self) -> None:
        super().__init__()
        self.noise_size = 2
        self.layers = small_network(1 + self.noise_size)

    def forward(self, mood: Tensor, noise: Tensor) -> Tensor:
        return self.layers(torch.cat([mood.expand(len(noise), -1, -1), noise], dim=-1))


class ToyDiscriminator(nn.Module):
    """Gives each jump, (draw, batch, 1), a logit: positive if it looks real for its mood."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = small_network(2)

    def forward(self, mood: Tensor, jumps: Tensor) -> Tensor:
        return self.layers(torch.cat([mood.expand(len(jumps), -1, -1), jumps], dim=-1))


def small_network(inputs: int, width: int = 32) -> nn.Module:
    """Two hidden layers, and one number out."""
    first, second = nn.Linear(inputs, width), nn.Linear(width, width)
    return nn.Sequential(first, nn.LeakyReLU(0.2), second, nn.LeakyReLU(0.2), nn.Linear(width, 1))
