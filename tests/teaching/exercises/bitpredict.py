import numpy as np
import pandas as pd


def month_as_a_number():
    import keras

    inputs = [keras.Input((7,)), keras.Input((1,))]
    return keras.Model(inputs, keras.layers.Dense(1)(keras.layers.Concatenate()(inputs)))


def pass_on_the_first_backcast(window, blocks):
    residual, total = blocks[0](window)
    for block in blocks[1:]:
        backcast, forecast = block(residual)
        residual, total = residual - backcast, total + forecast
    return total


class NewWeightsEveryCall:
    trainable_weights = ()

    def __init__(self, units):
        self.units = units

    def __call__(self, inputs):
        return inputs @ np.random.default_rng().normal(size=(inputs.shape[1], self.units))


def label_from_the_last_column(prices, window):
    inputs = np.array([prices[i : i + window][::-1] for i in range(len(prices) - window)])
    return inputs, inputs[:, -1]


WRONG = {
    "dilated_filter": (lambda x, w, dilation: np.convolve(x, w[::-1])[: len(x)], "no effect"),
    "receptive_field": (lambda size, dilations: size * sum(dilations), "kernel_size - 1 gaps"),
    "lstm_update": (lambda c, i, f, g, o: (f * c + i * g, o * (f * c + i * g)), "tanh"),
    "lstm_parameters": (lambda features, units: 3 * units * (features + units + 1), "candidate"),
    "known_in_advance": (["public holiday", "measured rainfall"], "past covariate"),
    "two_input_network": (month_as_a_number, "category"),
    "wire_blocks": (pass_on_the_first_backcast, "not that backcast"),
    "mended_layer": (NewWeightsEveryCall, "__init__"),
    "split_conformal": (lambda errors, level: np.quantile(abs(errors), level), "too small"),
    "adapt_aim": (lambda aim, missed, level, rate: aim + rate * (1 - level - missed), "sign"),
    "roll_forward": (lambda step, window, horizon: [step(window)] * horizon, "never moves"),
    "future_dates": (lambda cutoff, horizon: pd.date_range(cutoff, periods=horizon), "day after"),
    "worst_day_share": (lambda e, power: e.max() ** power / (e**power).sum(), "np.abs"),
    "mean_shortfall": (lambda actual, lower: (lower - actual).clip(0).mean(), "not over all"),
    "chance_of_a_fluke": (lambda tests, threshold: tests * threshold, "expected number"),
    "win_rate": (lambda y, model, naive: np.mean(abs(y - model) <= abs(y - naive)), "tie"),
    "honest_checkpoint": (lambda validation, test: test.min(), "test set choose"),
    "newest_first": (label_from_the_last_column, "model 9's bug"),
}
