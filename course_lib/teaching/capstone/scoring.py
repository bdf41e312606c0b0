"""One score for models with samples and models with intervals, and its meaning in words."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from course_lib import metrics
from course_lib.backtesting import leaderboard
from course_lib.forecast import Forecast, tails

LEVELS = (0.5, 0.8, 0.9)


def quantile_loss(forecast: Forecast, data: pd.DataFrame) -> float:
    """Return the mean pinball loss of the median and of both ends of each interval in `LEVELS`."""
    quantiles = {0.5: forecast.point}
    for level in LEVELS:
        quantiles.update(zip(tails(level), forecast.interval(level), strict=True))
    truth = forecast.actual(data)
    return float(np.mean([metrics.pinball(truth, guess, q) for q, guess in quantiles.items()]))


def score_table(
    forecasts: Mapping[str, Forecast], data: pd.DataFrame, baseline: str = "Naive"
) -> pd.DataFrame:
    """Return the leaderboard of these forecasts, lowest quantile loss first."""
    table = leaderboard(forecasts, data, baseline).loc[list(forecasts)]
    table["quantile loss"] = [quantile_loss(forecast, data) for forecast in forecasts.values()]
    columns = ["quantile loss", "MAE", "relative MAE", "p-value", "coverage"]
    return table[columns].sort_values("quantile loss", kind="stable")


def verdict(table: pd.DataFrame, name: str, rival: str) -> str:
    """Say what a `score_table`, whose baseline is `rival`, shows about the model `name`."""
    lines = []
    for score in ("quantile loss", "MAE"):
        ours, theirs = table.loc[[name, rival], score]
        result = "beats" if ours < theirs else "loses to"
        if np.isclose(ours, theirs, rtol=0.005, atol=0):
            result = "ties with"
        lines.append(f"On {score}, {name} {result} {rival}: {ours:,.6g} against {theirs:,.6g}.")
    p_value, coverage = table.loc[name, ["p-value", "coverage"]]
    if np.isnan(p_value):
        lines.append("These cutoffs cannot show whether a difference in MAE is luck.")
    else:
        luck = "is unlikely to be" if p_value < 0.05 else "could be"
        lines.append(f"The difference in MAE {luck} luck (p = {p_value:.3f}).")
    width = "too narrow" if coverage < 0.8 else "cautious" if coverage > 0.97 else "about right"
    lines.append(f"Its 90% intervals held {coverage:.0%} of the outcomes, so they were {width}.")
    return "\n".join(lines)
