"""The random numbers that a generator turns into possible futures.

They are always drawn on the CPU, so that one seed gives the same noise on every device.
"""

from collections.abc import Sequence

import torch
from torch import Tensor


def draw_noise(shape: Sequence[int], kind: str, rng: torch.Generator) -> Tensor:
    """Return independent values: standard "normal", or "uniform" between -1 and 1."""
    return _reshaped(torch.rand(*shape, generator=rng), kind)


def even_noise(draws: int, size: int, kind: str, rng: torch.Generator) -> Tensor:
    """Return (draw, size) noise in random order, spread more evenly than chance would spread it.

    These are Sobol points. A forecast's quantiles then depend far less on the luck of the draw.
    """
    seed = int(torch.randint(2**31, (), generator=rng))
    points = torch.quasirandom.SobolEngine(size, scramble=True, seed=seed).draw(draws)
    return _reshaped(points[torch.randperm(draws, generator=rng)], kind)


def check_noise(kind: str) -> None:
    """Raise unless `kind` names a kind of noise."""
    if kind not in ("normal", "uniform"):
        raise ValueError(f"noise must be 'normal' or 'uniform', not {kind!r}.")


def _reshaped(shares: Tensor, kind: str) -> Tensor:
    """Give the wanted distribution to values that are uniform between 0 and 1."""
    check_noise(kind)
    if kind == "uniform":
        return 2 * shares - 1
    return torch.special.ndtri(shares.clamp(1e-6, 1 - 1e-6))  # exactly 0 would map to infinity
