"""The checks behind the exercises, in a module per series. They give the answers away.

A check takes the learner's answer, returns if it is right, and raises `Hint` if it is not.
A check that needs a framework imports it inside the function.
"""

import importlib
import pkgutil
from collections.abc import Callable
from typing import Any

import numpy as np

Check = Callable[[Any], None]
_CHECKS: dict[str, Check] = {}


class Hint(Exception):
    """The answer is wrong, and the message says what to look at."""


def exercise(check: Check) -> Check:
    """Register a check under its own name."""
    if _CHECKS.setdefault(check.__name__, check).__module__ != check.__module__:
        raise ValueError(f"Two exercises are called {check.__name__}. Rename one.")
    return check


def all_checks() -> dict[str, Check]:
    """Return every series' checks by name."""
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
    return _CHECKS


def find(name: str) -> Check:
    """Return the check called `name`."""
    if name not in all_checks():
        raise ValueError(f"There is no exercise {name!r}. Keep the name that the lesson gave it.")
    return _CHECKS[name]


def matches(got: Any, expected: Any, tolerance: float = 1e-6) -> bool:
    """Say whether two numbers or arrays have the same shape and nearly the same values."""
    if np.shape(got) != np.shape(expected):
        return False
    return bool(np.allclose(got, expected, rtol=tolerance, atol=tolerance))


def expect(
    got: Any, right: Any, hint: str, mistakes: dict[str, Any] | None = None, tolerance: float = 1e-6
) -> None:
    """Raise a `Hint` unless `got` is `right`.

    `mistakes` maps a specific hint to the value that a classic wrong answer gives.
    """
    if got is None:
        raise Hint("your function returned nothing. Is a `return` missing?")
    if matches(got, right, tolerance):
        return
    for specific, wrong in (mistakes or {}).items():
        if matches(got, wrong, tolerance):
            raise Hint(specific)
    if np.shape(got) != np.shape(right):
        raise Hint(f"expected shape {np.shape(right)}, not {np.shape(got)}. {hint}")
    raise Hint(hint)
