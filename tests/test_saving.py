import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from course_lib.baselines import ETS, Naive
from course_lib.model import Model
from tests.contract import predictable

DATA = predictable(60)


@dataclass(eq=False)
class Applies(Model):
    network: Callable = np.sqrt

    def _predict(self, data, rows, horizon, dates):
        return {"point": self.network(data.to_numpy()[rows, None].repeat(horizon, axis=1))}


def test_own_code_must_be_passed_again_and_must_be_the_same(tmp_path):
    Applies(lambda x: 2 * x).fit(DATA).save(tmp_path)
    with pytest.raises(ValueError, match=r"network=\.\.\."):
        Applies.load(tmp_path)
    with pytest.raises(ValueError, match="probe"):
        Applies.load(tmp_path, network=lambda x: 2.001 * x)
    loaded = Applies.load(tmp_path, network=lambda x: x + x)
    assert loaded.predict(DATA).point.item() == 2 * DATA["y"].iloc[-1]


def test_an_interrupted_save_keeps_the_earlier_one(tmp_path, monkeypatch):
    ETS(12).fit(DATA).save(tmp_path)

    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        ETS(6).fit(DATA).save(tmp_path)
    assert ETS.load(tmp_path).season == 12


def test_saving_again_replaces_only_its_own_files(tmp_path):
    (tmp_path / "arrays-mine.npz").write_text("my notes")
    for season in (12, 6):
        ETS(season).fit(DATA.tz_localize("Pacific/Auckland")).save(tmp_path)
    assert ETS.load(tmp_path).season == 6
    assert (tmp_path / "arrays-mine.npz").read_text() == "my notes"
    assert len(list(tmp_path.iterdir())) == 3


def test_the_wrong_folder_class_or_format_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="No saved model"):
        Naive.load(tmp_path)
    ETS().fit(DATA).save(tmp_path)
    with pytest.raises(ValueError, match=r"ETS\.load"):
        Naive.load(tmp_path)
    record = json.loads((tmp_path / "model.json").read_text())
    (tmp_path / "model.json").write_text(json.dumps(record | {"format": 99}))
    with pytest.raises(ValueError, match="newer"):
        ETS.load(tmp_path)
