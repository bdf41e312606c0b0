"""Which models suit a series, with their settings, and why the others are left out."""

from collections.abc import Callable
from dataclasses import dataclass, field

from course_lib import baselines
from course_lib.intervals import Conformal, errors_needed
from course_lib.model import Model
from course_lib.teaching.capstone.profiling import Profile
from course_lib.teaching.capstone.scoring import LEVELS

LEAST_WINDOWS = 40  # the fewest examples on which a network is worth training
LONGEST_GAN_SEASON = 24


@dataclass
class Shortlist:
    """Unfitted models by name, simplest first, and the reason for each one that is left out."""

    models: dict[str, Model] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)

    @property
    def baselines(self) -> list[str]:
        """The names of the baselines among the models."""
        return [name for name in self.models if name in BASELINES]


class Unsuited(Exception):
    """A model does not suit the series, and the message says why."""


def shortlist(plan: Profile, seed: int = 0) -> Shortlist:
    """Set up baselines and a model of each family. Every one of them gives intervals."""
    chosen = Shortlist()
    for name, build in (BASELINES | FAMILIES).items():
        try:
            chosen.models[name] = build(plan, seed)
        except (Unsuited, ImportError) as reason:
            chosen.left_out[name] = str(reason)
    return chosen


def _calibration_rows(plan: Profile) -> int:
    """A quarter of the training rows, or as many as the widest interval needs at the last step."""
    return max(len(plan.parts.train) // 4, errors_needed(max(LEVELS)) + plan.horizon - 1)


def _rows_to_learn_from(plan: Profile) -> int:
    return len(plan.parts.train) - _calibration_rows(plan)


def _with_intervals(model: Model, plan: Profile, transform: str | None = None) -> Model:
    _need_rows(model.rows_needed, _rows_to_learn_from(plan))
    scale = transform or plan.transform
    return Conformal(model, LEVELS, calibration=_calibration_rows(plan), transform=scale)


def _need_rows(needed: int, rows: int) -> None:
    if rows < needed:
        raise Unsuited(f"It needs {needed} rows to learn from, and this series leaves it {rows}.")


def _need_season(plan: Profile) -> None:
    if plan.season == 1:
        raise Unsuited("It repeats a season, and none was found.")


def _naive(plan: Profile, seed: int) -> Model:
    return _with_intervals(baselines.Naive(), plan)


def _seasonal_naive(plan: Profile, seed: int) -> Model:
    _need_season(plan)
    return _with_intervals(baselines.SeasonalNaive(plan.season), plan)


def _recent_seasons(plan: Profile, seed: int) -> Model:
    _need_season(plan)
    seasons = min(max(_rows_to_learn_from(plan) // plan.season, 3), 8)
    return _with_intervals(baselines.RecentSeasons(plan.season, seasons), plan)


def _bootstrap(plan: Profile, seed: int) -> Model:
    if plan.season > 1:
        raise Unsuited("It is a random walk, which cannot follow a season.")
    if plan.transform == "sqrt":
        raise Unsuited("It is a random walk, which would take these values below zero.")
    return baselines.VolatilityBootstrap(log=plan.transform == "log", seed=seed)


def _ets(plan: Profile, seed: int) -> Model:
    # Additive smoothing may forecast below zero, where there is no logarithm.
    transform = "sqrt" if plan.transform == "log" else plan.transform
    return _with_intervals(baselines.ETS(plan.season, trend=True), plan, transform)


def _dense(plan: Profile, seed: int) -> Model:
    window = max(2 * plan.season if plan.season <= 24 else plan.season, 7)
    _need_rows(window + 2 * plan.horizon + LEAST_WINDOWS, _rows_to_learn_from(plan))
    from course_lib.nets import DenseForecaster

    model = DenseForecaster(
        window=window, horizon=plan.horizon, transform=plan.transform, seed=seed
    )
    return _with_intervals(model, plan)


def _gan(plan: Profile, seed: int) -> Model:
    if plan.season > LONGEST_GAN_SEASON:
        raise Unsuited(
            f"It draws a random walk from a short window, and cannot see a season of {plan.season} "
            "rows."
        )
    window = max(plan.season, 10)
    _need_rows(window + 2 * LEAST_WINDOWS, len(plan.parts.train))
    from course_lib.gan import GANForecaster

    return GANForecaster(window=window, transform=plan.transform, n_samples=400, seed=seed)


def _bayesian(plan: Profile, seed: int) -> Model:
    from course_lib.bayes import SeasonalForecaster

    model = SeasonalForecaster(plan.season, seed=seed)
    _need_rows(model.rows_needed, len(plan.parts.train))
    return model


Builder = Callable[[Profile, int], Model]
BASELINES: dict[str, Builder] = {
    "Naive": _naive,
    "Seasonal naive": _seasonal_naive,
    "Recent seasons": _recent_seasons,
    "Bootstrap": _bootstrap,
    "ETS": _ets,
}
FAMILIES: dict[str, Builder] = {"Dense net": _dense, "Bayesian": _bayesian, "GAN": _gan}
