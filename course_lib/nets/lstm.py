"""An LSTM reads the window in order, and keeps what it needs in a state."""

from dataclasses import dataclass

import keras

from course_lib.nets.folding import fold_long_window
from course_lib.nets.forecaster import Builder, NetworkForecaster


def lstm_network(
    window: int, horizon: int, features: int = 1, targets: int = 1, activation: str = "tanh"
) -> keras.Model:
    """An LSTM of 128 units, and a linear layer on its last output."""
    return keras.Sequential(
        [
            keras.Input((window, features)),
            fold_long_window(window, horizon, features),
            keras.layers.LSTM(128, activation=activation),
            keras.layers.Dense(horizon * targets, kernel_initializer="zeros"),
        ]
    )


@dataclass(kw_only=True, eq=False)
class LSTMForecaster(NetworkForecaster):
    """A recurrent network. `NetworkForecaster` describes the settings."""

    network: Builder = lstm_network
    patience: int = 5  # its epochs cost ten times a dense network's
    learning_rate: float = 3e-3
