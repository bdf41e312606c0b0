"""Models saved by a release must open in every later one. Add to `stored/`; never rewrite it."""

import importlib
from pathlib import Path

import pytest

from course_lib import metrics
from tests.contract import predictable

FOLDERS = sorted(Path(__file__).with_name("stored").glob("format-*/*"))


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_stored_model_opens_and_forecasts(folder):
    module, name = folder.name.split(".")
    model = getattr(importlib.import_module(f"course_lib.{module}"), name).load(folder)
    data = predictable(246)
    forecast = model.predict(data.iloc[:240], horizon=3)
    assert metrics.mape(forecast.actual(data), forecast.point) < 15
    assert model.history.empty == (module == "baselines")
