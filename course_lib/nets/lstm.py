"""An LSTM reads the window in order, and keeps what it needs in a state."""

import math
from dataclasses import dataclass

import keras

from course_lib.nets.forecaster import Builder, NetworkForecaster


def lstm_network(
    window: int, horizon: int, features: int = 1, targets: int = 1, activation: str = "tanh"
) -> keras.Model:
    """An LSTM of 128 units, and a linear layer on its last output.

    It reads a long window several rows at a time: 168 hours, to forecast 24, become 7 days.
    """
    rows = math.gcd(window, horizon) if window > 48 else 1
    return keras.Sequential(
        [
            keras.Input((window, features)),
            keras.layers.Reshape((window // rows, rows * features)),
            keras.layers.LSTM(128, activation=activation),
            keras.layers.Dense(horizon * targets, kernel_initializer="zeros"),
        ]
    )


@dataclass(kw_only=True, eq=False)
class LSTMForecaster(NetworkForecaster):
    """A recurrent network. `NetworkForecaster` describes the settings."""

    network: Builder = lstm_network
