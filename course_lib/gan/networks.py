"""The forecaster's two networks. Each reads a window once, however many draws go with it.

To use your own, keep the arguments and shapes, and give the generator a `noise_size`.
"""

import torch
from torch import Tensor, nn


class Generator(nn.Module):
    """Turns a window of the past, and noise, into possible next shocks."""

    def __init__(self, features: int, outputs: int, units: int = 8, width: int = 32) -> None:
        super().__init__()
        self.noise_size = outputs + 3
        self.lstm = nn.LSTM(features, units, batch_first=True, bidirectional=True)
        self.from_past = nn.Linear(2 * units, width)
        self.from_noise = nn.Linear(self.noise_size, width, bias=False)
        self.head = nn.Sequential(
            nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, outputs)
        )

    def forward(self, window: Tensor, noise: Tensor) -> Tensor:
        """(batch, time, feature) and (draw, batch, noise) give (draw, batch, output)."""
        _, (last, _) = self.lstm(window)  # each direction's state after the whole window
        past = torch.cat([last[0], last[1]], dim=-1)
        return self.head(self.from_past(past) + self.from_noise(noise))


class Discriminator(nn.Module):
    """Judges whether candidate shocks are what really followed a window."""

    def __init__(self, features: int, outputs: int, units: int = 16, width: int = 32) -> None:
        super().__init__()
        self.gru = nn.GRU(features, units, batch_first=True)
        self.from_past = nn.Linear(units, width)
        self.from_candidate = nn.Linear(outputs, width, bias=False)
        self.head = nn.Sequential(
            nn.LeakyReLU(0.2), nn.Linear(width, width), nn.LeakyReLU(0.2), nn.Linear(width, 1)
        )

    def forward(self, window: Tensor, candidates: Tensor) -> Tensor:
        """(batch, time, feature) and (draw, batch, output) give logits, (draw, batch, 1)."""
        _, last = self.gru(window)
        return self.head(self.from_past(last[0]) + self.from_candidate(candidates))
