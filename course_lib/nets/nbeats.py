"""N-BEATS, after Oreshkin, Carpov, Chapados and Bengio (arXiv 1905.10437)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np

from course_lib.nets.forecaster import Builder, NetworkForecaster


class NBeatsBlock(keras.layers.Layer):
    """Reads a flat window, and returns a backcast of that window and a forecast.

    A tower of ReLU layers ends in the coefficients `theta`. In a generic block they are the
    backcast and the forecast themselves. `basis` is a pair of fixed matrices, (coefficient,
    backcast) and (coefficient, forecast), whose rows are curves for them to mix instead.
    """

    def __init__(
        self,
        backcast_size: int,
        forecast_size: int,
        units: int = 128,
        depth: int = 4,
        basis: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.sizes, self.units, self.depth = [backcast_size, forecast_size], units, depth
        self.basis = basis and [np.asarray(curves, "float32") for curves in basis]
        self.counts = [len(curves) for curves in self.basis] if basis else self.sizes
        self.tower = [keras.layers.Dense(units, activation="relu") for _ in range(depth)]
        self.theta = keras.layers.Dense(sum(self.counts), kernel_initializer="zeros")

    def build(self, shape: tuple) -> None:
        for layer in [*self.tower, self.theta]:
            layer.build(shape)
            shape = layer.compute_output_shape(shape)

    def call(self, inputs: Any) -> tuple[Any, Any]:
        hidden = inputs
        for layer in self.tower:
            hidden = layer(hidden)
        backcast, forecast = keras.ops.split(self.theta(hidden), self.counts[:1], axis=-1)
        if self.basis:
            return backcast @ self.basis[0], forecast @ self.basis[1]
        return backcast, forecast

    def compute_output_shape(self, shape: tuple) -> tuple:
        return tuple((shape[0], size) for size in self.sizes)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "backcast_size": self.sizes[0],
            "forecast_size": self.sizes[1],
            "units": self.units,
            "depth": self.depth,
            "basis": self.basis and [curves.tolist() for curves in self.basis],
        }


def double_residual(window: Any, blocks: Sequence[keras.layers.Layer]) -> Any:
    """Give each block what the earlier ones left unexplained, and add up their forecasts."""
    residual, total = window, 0
    for block in blocks:
        backcast, forecast = block(residual)
        residual = residual - backcast
        total = total + forecast
    return total


def nbeats_network(
    window: int,
    horizon: int,
    features: int = 1,
    targets: int = 1,
    blocks: int = 4,
    units: int = 128,
    depth: int = 4,
) -> keras.Model:
    """Generic N-BEATS. The paper's size is `blocks=30, units=512`."""
    inputs = keras.Input((window, features))
    chain = [NBeatsBlock(window * features, horizon * targets, units, depth) for _ in range(blocks)]
    return keras.Model(inputs, double_residual(keras.layers.Flatten()(inputs), chain))


def block_outputs(net: keras.Model, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return every block's backcasts and forecasts, each (block, example, position)."""
    blocks = [layer for layer in net.layers if hasattr(layer, "theta")]
    parts = keras.Model(net.input, [list(block.output) for block in blocks])(inputs)
    backcasts, forecasts = zip(*parts, strict=True)
    return np.stack(backcasts), np.stack(forecasts)


@dataclass(kw_only=True, eq=False)
class NBeatsForecaster(NetworkForecaster):
    """Generic N-BEATS on one series. `NetworkForecaster` describes the settings.

    For another size, pass `network=functools.partial(nbeats_network, blocks=30, units=512)`.
    """

    network: Builder = nbeats_network
