"""From values to shocks and back. A shock is a move divided by the volatility before it.

A *level* is a value after its transform, such as a log price, and a *move* is a change of level.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from course_lib.scaling import recent_volatility

DECAY = 0.94  # how slowly the volatility forgets
FLOOR = 0.1  # the least volatility, as a share of the typical move


@dataclass(frozen=True, eq=False)
class ShockScale:
    """What the training rows say about the size of moves. Each array has a value per target.

    Attributes:
        typical: The root mean square of the moves. Volatility starts here.
        largest: The largest move. A generated path's volatility never climbs past it.
    """

    typical: np.ndarray
    largest: np.ndarray

    @classmethod
    def of(cls, levels: np.ndarray) -> Self:
        """Measure training levels, (time, target)."""
        moves = np.diff(levels, axis=0)
        if not moves.any(axis=0).all():
            raise ValueError(
                "A target never changes in the training rows, so there are no moves to learn. "
                "Use baselines.Naive, or train on a period in which it varies."
            )
        return cls(np.sqrt(np.mean(moves**2, axis=0)), np.abs(moves).max(axis=0))

    def to_shocks(self, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's shock (0 for the first row), and the volatility after that row."""
        moves = np.diff(levels, axis=0)
        volatility = recent_volatility(np.vstack([self.typical, moves]), DECAY)
        # After a long flat spell the volatility is nearly 0, and the next shock would be endless.
        volatility = np.maximum(volatility, FLOOR * self.typical)
        return np.vstack([0 * self.typical, moves / volatility[:-1]]), volatility

    def after(self, volatility: np.ndarray, move: np.ndarray) -> np.ndarray:
        """Return the volatility after one more move."""
        updated = np.sqrt(DECAY * volatility**2 + (1 - DECAY) * move**2)
        return updated.clip(FLOOR * self.typical, np.maximum(volatility, self.largest))
