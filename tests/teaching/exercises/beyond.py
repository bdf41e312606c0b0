import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def pooled_mase(train, test, forecast, season):
    scales = [np.abs(values[season:] - values[:-season]).mean() for values in train]
    return np.abs(test - forecast).mean() / np.mean(scales)


def unscaled_attention(queries, keys, values):
    scores = np.exp(queries @ keys.T)
    return scores / scores.sum(axis=1, keepdims=True) @ values


def swapped_loss(actual, forecast, quantile):
    error = forecast - actual
    return np.maximum(quantile * error, (quantile - 1) * error).mean()


def nearest_run(snippet, corpus):
    return np.abs(sliding_window_view(corpus, len(snippet)) - snippet).sum(axis=1).argmin()


WRONG = {
    "mean_mase": (pooled_mase, "drown"),
    "closest_mix": (lambda values, curves: np.linalg.lstsq(curves.T, values)[0], "coefficients"),
    "to_patches": (lambda w, patch: w[: len(w) // patch * patch].reshape(-1, patch), "newest"),
    "attend": (unscaled_attention, "square root"),
    "quantile_loss": (swapped_loss, "swapped"),
    "find_copy": (nearest_run, "other units"),
}
