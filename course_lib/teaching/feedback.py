"""`claim` backs a sentence with a computation, and `check` marks an exercise.

Both print their verdict and carry on, so that you can experiment. With `COURSE_STRICT=1`, as
under pytest, a false claim or a failing solution raises instead.
"""

import os
from typing import Any

import numpy as np

from course_lib.teaching import exercises


def claim(sentence: str, holds: Any) -> None:
    """Print `sentence` with ✓ if `holds` is true, and with ✗ if it is not."""
    if np.ndim(holds) != 0 or np.asarray(holds).dtype != bool:
        raise TypeError("A claim needs one True or False. Compare something, or use .all().")
    if holds:
        print(f"✓ {sentence}")
    else:
        _fail(f"✗ {sentence}")


def check(name: str, answer: Any, *, solution: bool = False) -> None:
    """Try `answer` on the exercise called `name`, and confirm it or give a hint.

    `solution=True` marks the lesson's own answer, which may not be left unattempted.
    """
    test = exercises.find(name)
    try:
        if answer is None or answer is Ellipsis:
            raise NotImplementedError
        test(answer)
    except NotImplementedError:
        (_fail if solution else print)(f"○ {name}: not attempted yet")
    except exercises.Hint as hint:
        _fail(f"✗ {name}: {hint}")
    except Exception as error:
        _fail(f"✗ {name}: trying your answer raised {type(error).__name__}: {error}")
    else:
        print(f"✓ {name}: correct")


def _fail(message: str) -> None:
    if os.environ.get("COURSE_STRICT") == "1":
        raise AssertionError(message)
    print(message)
