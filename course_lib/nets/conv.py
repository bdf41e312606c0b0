"""A convolution slides the same few pattern detectors along the window."""

from dataclasses import dataclass

import keras

from course_lib.nets.folding import fold_long_window
from course_lib.nets.forecaster import Builder, NetworkForecaster


def conv_network(window: int, horizon: int, features: int = 1, targets: int = 1) -> keras.Model:
    """128 causal filters, each 5 rows long, and a linear layer over all that they find."""
    return keras.Sequential(
        [
            keras.Input((window, features)),
            fold_long_window(window, horizon, features),
            keras.layers.Conv1D(128, kernel_size=5, padding="causal", activation="relu"),
            keras.layers.Flatten(),
            keras.layers.Dense(horizon * targets, kernel_initializer="zeros"),
        ]
    )


@dataclass(kw_only=True, eq=False)
class Conv1DForecaster(NetworkForecaster):
    """A causal convolution. `NetworkForecaster` describes the settings."""

    network: Builder = conv_network
