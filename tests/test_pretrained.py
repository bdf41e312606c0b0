import hashlib

import numpy as np
import pytest
import torch

from course_lib import pretrained
from course_lib.datasets.downloads import UnavailableError
from course_lib.pretrained import ChronosForecaster, fetch_weights, forecast_quantiles
from tests.contract import Contract, predictable


@pytest.mark.download("chronos")
class TestChronos(Contract):
    def make(self):
        return ChronosForecaster(window=128)

    def test_quantiles_are_ordered_and_stop_at_80_percent(self, model, data):
        forecast = model.predict(data, 24)
        assert (np.diff(list(forecast.quantiles.values()), axis=0) >= 0).all()
        assert forecast.point is forecast.quantiles[0.5]
        assert forecast.has_interval(0.8)
        with pytest.raises(ValueError, match="Conformal"):
            forecast.interval(0.9)

    def test_matches_the_pipeline_called_directly(self, data):
        values = data["y"].to_numpy(copy=True)
        direct = pretrained.load_pipeline().predict(torch.tensor(values), prediction_length=12)
        ours = forecast_quantiles([values], 12)
        np.testing.assert_allclose(ours[:, 0], np.sort(direct[0], axis=0), rtol=1e-4)

    def test_a_forecast_does_not_depend_on_the_rest_of_its_batch(self, data):
        table = data.assign(other=-5 * np.roll(data["y"], 4))
        together = self.make().fit(table).predict(table, 3, table.index[20:200:4])
        for position in (0, 44):
            alone = forecast_quantiles([table["other"][: 21 + 4 * position]], 3, window=128)
            np.testing.assert_allclose(together.point[position, :, 1], alone[4, 0], rtol=1e-4)

    def test_small_moves_in_large_values_and_constants_survive(self):
        wave = predictable(100)["y"].to_numpy()
        plain, high, flat = forecast_quantiles([wave, wave + 1e10, np.full(9, 3.0)], 6)[4]
        np.testing.assert_allclose(high - 1e10, plain, rtol=1e-4)
        np.testing.assert_array_equal(flat, 3)


@pytest.mark.parametrize(
    ("series", "words"), [([], "list"), ([1.0, 2.0], "list"), ([[1.0, np.nan]], "Series 0")]
)
def test_bad_series_are_refused(series, words):
    with pytest.raises(ValueError, match=words):
        forecast_quantiles(series, 3)


def test_too_long_a_window_is_refused():
    with pytest.raises(ValueError, match="at most 2048"):
        ChronosForecaster(window=5000)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A stand-in for Hugging Face, with an empty cache. Removing a file takes it offline."""
    folder = tmp_path / "hub"
    folder.mkdir()
    for name in pretrained.FILES:
        (folder / name).write_bytes(name.encode())
    digest = hashlib.sha256(b"model.safetensors").hexdigest()
    monkeypatch.setattr(pretrained, "WEIGHTS_SHA256", digest)

    def download(repository, name):
        assert repository == pretrained.REPOSITORY
        return str((folder / name).resolve(strict=True))

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *arguments: None)
    monkeypatch.setenv("COURSE_DATA", str(tmp_path / "data"))
    return folder.resolve()


def test_the_data_folder_is_not_written_to_unless_asked(hub, tmp_path):
    assert fetch_weights() == hub
    assert not (tmp_path / "data").exists()


def test_a_handed_out_folder_works_offline(hub, tmp_path):
    assert not pretrained.has_weights()
    copy = fetch_weights(tmp_path / "data")
    assert pretrained.has_weights()
    (hub / "model.safetensors").unlink()
    assert fetch_weights() == fetch_weights(tmp_path / "data") == copy
    assert sorted(path.name for path in copy.iterdir()) == sorted(pretrained.FILES)
    assert (fetch_weights(tmp_path / "second") / "config.json").is_file()


def test_cached_weights_need_no_network(hub, monkeypatch):
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda _, name: str(hub / name))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", None)
    assert pretrained.has_weights()
    assert fetch_weights() == hub


def test_offline_the_error_says_which_files_go_where(hub):
    (hub / "model.safetensors").unlink()
    with pytest.raises(UnavailableError, match=r"model\.safetensors.*save them in .*bolt-tiny"):
        fetch_weights()


def test_a_damaged_copy_is_named_and_left_alone(hub, tmp_path):
    weights = fetch_weights(tmp_path / "data") / "model.safetensors"
    weights.write_bytes(b"cut off")
    with pytest.raises(ValueError, match="hash differs"):
        fetch_weights(tmp_path / "data")
    assert weights.read_bytes() == b"cut off"
