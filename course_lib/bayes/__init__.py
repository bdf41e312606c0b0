"""Bayesian forecasting of several series at once, on `pyro.contrib.forecast`."""

from course_lib import checks

checks.require("bayes", "torch", "pyro")

from course_lib.bayes.published import (  # noqa: E402
    PublishedForecaster,
    PublishedModel,
    published_backtest,
)
from course_lib.bayes.seasonal import SeasonalForecaster, SeasonalModel  # noqa: E402

__all__ = [
    "PublishedForecaster",
    "PublishedModel",
    "SeasonalForecaster",
    "SeasonalModel",
    "published_backtest",
]
