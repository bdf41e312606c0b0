import numpy as np

WRONG = {
    "dense_parameters": (lambda window, units, horizon: units * (window + horizon), "bias"),
    "back_to_dollars": (lambda windows, ratios: windows[:, -1] * np.exp(ratios), "Keep their axis"),
}
