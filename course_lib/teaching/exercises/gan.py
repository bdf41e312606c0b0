"""Checks for lessons 10 to 19."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from course_lib.teaching.exercises import Hint, exercise, expect


@exercise
def daily_sentiment(answer: Callable) -> None:
    days = pd.to_datetime(["2021-03-01", "2021-03-01", "2021-03-02"])
    headlines = pd.DataFrame({"up": [0.8, 0.1, 0.2], "down": [0.1, 0.4, 0.7]}, days)
    mistakes = {
        "a sum grows with the number of headlines. Take each day's mean.": [0.4, -0.5],
        "the sign is reversed: a score is up minus down.": [-0.2, 0.5],
        "that is a score per headline. Group by day: groupby(level=0).": [0.7, -0.3, -0.5],
        "that is the running sum. Return each day's own score.": [0.2, -0.3],
    }
    expect(answer(headlines), [0.2, -0.5], "average up - down within each day.", mistakes)


@exercise
def price_from_shock(answer: Callable) -> None:
    mistakes = {
        "volatility × shock is a log return, not a number of dollars.": 80 - 0.15,
        "a log return r multiplies the price by exp(r), which is not quite 1 + r.": 80 * 0.85,
        "multiply the shock by the volatility first.": 80 * np.exp(-3),
    }
    got = answer(80.0, 0.05, -3.0)
    expect(got, 80 * np.exp(-0.15), "the log return is volatility × shock.", mistakes)


@exercise
def best_verdict(answer: Callable) -> None:
    real, fake = np.array([0.6, 0.2, 0.1]), np.array([0.2, 0.2, 0.4])
    mistakes = {
        "that is the chance that the value is fake.": fake / (real + fake),
        "those are odds. A probability divides by both densities together.": real / fake,
    }
    hint = "of all the values that land here, what share is real?"
    expect(answer(real, fake), real / (real + fake), hint, mistakes)


@exercise
def saturating_loss(answer: Callable) -> None:
    import torch

    logits = torch.tensor([-3.0, -1.0, 2.0])
    called_real = torch.sigmoid(logits)
    right = float(torch.log(1 - called_real).mean())
    mistakes = {
        "the sign is reversed: this would help the discriminator.": -right,
        "that is -log D, the loss that the lesson used.": float(-called_real.log().mean()),
        "take the mean, not the sum.": 3 * right,
    }
    got = answer(logits)
    if got is not None and not isinstance(got, torch.Tensor):
        raise Hint("return a tensor, so that gradients can flow through it.")
    value = None if got is None else got.detach().numpy()
    expect(value, right, "D is sigmoid(logit). Average log(1 - D).", mistakes, tolerance=1e-4)


@exercise
def whole_window_state(answer: Callable) -> None:
    import torch

    states = torch.arange(24.0).reshape(2, 3, 4)
    mistakes = {
        "at the last position, the backward half has read only one day.": states[:, -1].numpy(),
        "at the first position, the forward half has read only one day.": states[:, 0].numpy(),
    }
    got = answer(states)
    value = got.numpy() if isinstance(got, torch.Tensor) else got
    hint = "the forward half ends at the last position, and the backward half at the first."
    expect(value, [[8, 9, 2, 3], [20, 21, 14, 15]], hint, mistakes)


@exercise
def gradient_length(answer: Callable) -> None:
    import torch

    layer = torch.nn.utils.skip_init(torch.nn.Linear, 2, 1)
    layer.load_state_dict({"weight": torch.tensor([[1.0, 2.0]]), "bias": torch.tensor([2.0])})
    layer.weight.grad, layer.bias.grad = torch.tensor([[3.0, -4.0]]), torch.tensor([12.0])
    mistakes = {
        "lengths do not add up. Add the squares, then take one root.": 17.0,
        "that is the mean of each tensor's length. Join them into one vector.": 8.5,
        "that is the squared length. Take its root.": 169.0,
        "that is the length of the weights. Use each one's .grad.": 3.0,
    }
    got = answer(layer)
    value = got.item() if isinstance(got, torch.Tensor) else got
    expect(value, 13.0, "take the root of the sum of every squared gradient.", mistakes)


@exercise
def garch_variance(answer: Callable) -> None:
    mistakes = {
        "square the surprise: a fall raises the variance as much as a rise.": 0.1 - 0.6 + 2.8,
        "alpha weighs the surprise, and beta the old variance.": 0.1 + 6.3 + 0.8,
        "the variance is already a square.": 0.1 + 1.8 + 11.2,
    }
    got = answer(4.0, -3.0, 0.1, 0.2, 0.7)
    expect(got, 4.7, "add omega, alpha × surprise² and beta × variance.", mistakes)


@exercise
def chance_of_touching(answer: Callable) -> None:
    paths = np.array([[82.0, 79, 83], [81, 78, 77], [84, 85, 86], [83, 82, 81], [79, 78, 85]])
    mistakes = {
        "that counts only the paths that end below. One may dip and recover.": 0.2,
        "that is the share of all days. Count each path once.": 5 / 15,
        "that is a count. Divide by the number of paths.": 3,
    }
    expect(answer(paths, 80.0), 0.6, "compare each path's lowest price with the floor.", mistakes)


@exercise
def honest_windows(answer: Callable) -> None:
    prices = np.array([[10.0], [11], [12], [13], [14]])
    inputs = np.hstack([prices, -prices])
    got = answer(inputs, prices, 3)
    if not isinstance(got, tuple | list) or len(got) != 2:
        raise Hint("return two arrays: the windows and the targets.")
    mistakes = {
        "each target is still the last day of its own window.": prices[2:],
        "the targets are a day early: each is inside its window.": prices[2:-1],
    }
    expect(got[1], prices[3:], "a target is the price on the day after its window.", mistakes)
    hint = "there is one window for each target, ending on the day before it."
    expect(got[0], [inputs[:3], inputs[1:4]], hint)


@exercise
def undo_running_sum(answer: Callable) -> None:
    mistakes = {
        "the sign is reversed: subtract yesterday from today.": [1, -3, 0.5],
        "that is one value too many: the first row has no day before it.": [5, -1, 3, -0.5],
    }
    got = answer(np.array([5.0, 4, 7, 6.5]))
    expect(got, [-1, 3, -0.5], "a day's score is today's total minus yesterday's.", mistakes)
