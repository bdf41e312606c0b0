"""Checks for lessons 30 to 39."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from course_lib.teaching.exercises import exercise, expect


@exercise
def grid_posterior(answer: Callable) -> None:
    prior, likelihood = np.array([0.5, 0.3, 0.2]), np.array([0.1, 0.4, 0.8])
    product, total = prior * likelihood, prior + likelihood
    mistakes = {
        "probabilities must add up to 1, so divide by the sum.": product,
        "the prior has gone missing.": likelihood / likelihood.sum(),
        "Bayes' rule multiplies; it does not add.": total / total.sum(),
    }
    hint = "multiply the prior by the likelihood, and rescale the result to add up to 1."
    expect(answer(prior, likelihood), product / product.sum(), hint, mistakes)


@exercise
def predictive_share(answer: Callable) -> None:
    real, replicas = np.array([1.0, 6, 2]), np.array([[0.0, 7, 1], [6, 1, 1], [2, 3, 2], [9, 8, 0]])
    mistakes = {
        "a replica whose peak equals the real one counts too.": 0.5,
        "take each replica's peak along time, which is axis 1.": 2 / 3,
        "count the replicas that reach the real peak, not those below it.": 0.25,
    }
    expect(answer(real, replicas), 0.75, "compare each row's maximum with the real one.", mistakes)


@exercise
def seasonal_drift(answer: Callable) -> None:
    nudges = np.arange(1.0, 13)
    mistakes = {
        "that adds up every earlier hour. Add only those at the same phase.": nudges.cumsum(),
        "that adds along each season. Add down the seasons.": nudges.reshape(4, 3)
        .cumsum(1)
        .ravel(),
    }
    hint = "reshape to (seasons, season), add up down the rows, and flatten."
    expect(answer(nudges, 3), nudges.reshape(4, 3).cumsum(0).ravel(), hint, mistakes)


@exercise
def spread_of_sum(answer: Callable) -> None:
    mistakes = {
        "that is right only for independent series. Use the correlation.": 5.0,
        "deviations add only when the correlation is 1. Add variances.": 7.0,
        "that is the variance. Take its square root.": 37.0,
        "the cross term appears twice.": 31**0.5,
    }
    expect(answer(3.0, 4.0, 0.5), 37**0.5, "expand the square of (A + B).", mistakes)


@exercise
def interval_of_total(answer: Callable) -> None:
    samples = np.random.default_rng(0).normal(100, 10, (200, 5, 3))
    ends = [0.05, 0.95]
    added = np.quantile(samples, ends, axis=0).sum(axis=-1)
    mistakes = {"quantiles do not add up. Add the sensors first, sample by sample.": added}
    hint = "sum over the last axis, then take the 5% and 95% quantiles over the first."
    expect(answer(samples), np.quantile(samples.sum(axis=-1), ends, axis=0), hint, mistakes)


@exercise
def pooled_estimate(answer: Callable) -> None:
    mistakes = {
        "the more data a sensor has, the more its own mean should count.": 0.68,
        "a plain average ignores how much data the sensor has.": 0.6,
    }
    hint = "weigh the sensor's mean by its days, and the group's by the strength."
    expect(answer(0.4, 7, 0.8, 3), 0.52, hint, mistakes)


@exercise
def hour_of_week(answer: Callable) -> None:
    dates = pd.date_range("2024-01-07 21:00", periods=6, freq="h").delete(2)
    mistakes = {
        "row numbers slip when an hour is missing. Read the dates.": np.arange(5),
        "that is the hour of the day. Add 24 for each day since Monday.": dates.hour,
    }
    hint = "use `dates.day_of_week` and `dates.hour`."
    expect(answer(dates), [165, 166, 0, 1, 2], hint, mistakes)


@exercise
def error_in_riders(answer: Callable) -> None:
    truth, forecast = np.array([9.0, 4000]), np.array([19.0, 3000])
    log_truth, log_forecast = np.log1p(truth), np.log1p(forecast)
    log_error = np.abs(log_truth - log_forecast).mean()
    mistakes = {
        "that is still in log units.": log_error,
        "undo the log on each value before you subtract, not on the error.": np.expm1(log_error),
    }
    hint = "apply `np.expm1` to both, then take the mean absolute difference."
    expect(answer(log_truth, log_forecast), 505.0, hint, mistakes)
