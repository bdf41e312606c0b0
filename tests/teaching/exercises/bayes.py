import numpy as np

WRONG = {
    "grid_posterior": (lambda prior, likelihood: prior * likelihood, "add up to 1"),
    "predictive_share": (lambda real, made: np.mean(made.max(axis=0) >= real.max()), "axis 1"),
    "seasonal_drift": (lambda nudges, season: nudges.cumsum(), "same phase"),
    "spread_of_sum": (lambda a, b, correlation: np.hypot(a, b), "independent"),
    "interval_of_total": (lambda s: np.quantile(s, [0.05, 0.95], axis=0).sum(-1), "do not add"),
    "pooled_estimate": (lambda own, days, group, strength: (own + group) / 2, "plain average"),
    "hour_of_week": (lambda dates: np.arange(len(dates)) % 168, "slip"),
    "error_in_riders": (lambda a, b: np.expm1(np.abs(a - b).mean()), "before you subtract"),
}
