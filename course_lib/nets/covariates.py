"""Networks that treat covariates apart from the series, and two calendars to give them."""

import keras
import numpy as np
import pandas as pd


def block_reward(dates: pd.DatetimeIndex) -> pd.DataFrame:
    """Return the bitcoins paid for mining one block, for dates up to the halving due in 2028."""
    halvings = pd.DatetimeIndex(["2012-11-28", "2016-07-09", "2020-05-11", "2024-04-20"])
    so_far = np.sum([dates.tz_localize(None) >= day for day in halvings], axis=0)
    return pd.DataFrame({"reward": 50 / 2**so_far}, dates)


def weekday(dates: pd.DatetimeIndex) -> pd.DataFrame:
    """Return the day of the week as a category, from 0 for Monday to 6 for Sunday."""
    return pd.DataFrame({"weekday": pd.Categorical(dates.day_of_week, range(7))}, dates)


def covariate_network(
    window: int, horizon: int, features: int = 2, targets: int = 1
) -> keras.Model:
    """The dense network, on the targets' whole window and each covariate's latest value."""
    inputs = keras.Input((window, features))
    series = keras.layers.Flatten()(inputs[:, :, :targets])
    joined = keras.layers.Concatenate()([series, inputs[:, -1, targets:]])
    hidden = keras.layers.Dense(128, activation="relu")(joined)
    outputs = keras.layers.Dense(horizon * targets, kernel_initializer="zeros")(hidden)
    return keras.Model(inputs, outputs)


def embedding_network(
    window: int, horizon: int, features: int = 2, targets: int = 1, categories: int = 7
) -> keras.Model:
    """A convolution over the window, joined to an embedding of the last feature, a category."""
    inputs = keras.Input((window, features))
    patterns = keras.layers.Conv1D(32, 3, padding="causal", activation="relu")(inputs[:, :, :-1])
    sequence = keras.layers.Flatten()(patterns)
    category = keras.layers.Embedding(categories, 4)(inputs[:, -1, -1])
    joined = keras.layers.Concatenate()([sequence, category])
    hidden = keras.layers.Dense(64, activation="relu")(joined)
    outputs = keras.layers.Dense(horizon * targets, kernel_initializer="zeros")(hidden)
    return keras.Model(inputs, outputs)
