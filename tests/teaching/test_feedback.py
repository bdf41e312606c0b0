import numpy as np
import pytest

from course_lib.teaching import check, claim


def stub(actual, forecast):
    raise NotImplementedError


def test_a_learner_is_told_and_never_stopped(monkeypatch, capsys):
    monkeypatch.delenv("COURSE_STRICT")
    claim("True", np.float64(1) > 0)
    claim("False", False)
    check("average_miss", stub)
    check("average_miss", lambda actual, forecast: None)
    check("average_miss", lambda actual, forecast: 1 / 0)
    check("average_miss", lambda actual, forecast: abs(actual - forecast).mean())
    assert capsys.readouterr().out.splitlines() == [
        "✓ True",
        "✗ False",
        "○ average_miss: not attempted yet",
        "✗ average_miss: your function returned nothing. Is a `return` missing?",
        "✗ average_miss: trying your answer raised ZeroDivisionError: division by zero",
        "✓ average_miss: correct",
    ]


def test_an_unwritten_solution_fails_under_pytest():
    check("average_miss", stub)
    with pytest.raises(AssertionError, match="not attempted"):
        check("average_miss", stub, solution=True)


@pytest.mark.parametrize("holds", [0.97, np.nan, "yes", np.array([True, False])])
def test_a_claim_must_be_one_truth_value(holds):
    with pytest.raises(TypeError, match="True or False"):
        claim("Sloppy", holds)
