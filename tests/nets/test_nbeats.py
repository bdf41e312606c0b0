"""The wiring of N-BEATS."""

import keras
import numpy as np
import pytest

from course_lib.nets.nbeats import NBeatsBlock, block_outputs, nbeats_network

RNG = np.random.default_rng(0)
WINDOWS = RNG.normal(size=(5, 7, 1)).astype("float32")


@pytest.fixture(scope="module")
def net():
    net = nbeats_network(7, 2, blocks=3, units=8, depth=2)
    net.set_weights([RNG.normal(0, 0.5, weight.shape) for weight in net.get_weights()])
    return net


def test_each_block_reads_the_input_minus_all_earlier_backcasts(net):
    backcasts, forecasts = block_outputs(net, WINDOWS)
    blocks = [layer for layer in net.layers if isinstance(layer, NBeatsBlock)]
    assert len(blocks) == 3 and np.abs(backcasts).mean() > 0.1
    for k, block in enumerate(blocks):
        backcast, forecast = block(WINDOWS[..., 0] - backcasts[:k].sum(axis=0))
        np.testing.assert_allclose(backcast, backcasts[k], atol=1e-4)
        np.testing.assert_allclose(forecast, forecasts[k], atol=1e-4)


def test_the_forecast_is_the_sum_of_the_blocks(net):
    np.testing.assert_allclose(net(WINDOWS), block_outputs(net, WINDOWS)[1].sum(axis=0), atol=1e-4)


def test_a_basis_confines_the_outputs_and_survives_get_config():
    block = NBeatsBlock(7, 3, units=8, basis=(np.ones((1, 7)), [[1, 2, 3]]))
    block(WINDOWS[..., 0])
    block.set_weights([RNG.normal(size=weight.shape) for weight in block.get_weights()])
    twin = NBeatsBlock.from_config(block.get_config())
    twin(WINDOWS[..., 0])
    twin.set_weights(block.get_weights())
    backcast, forecast = (np.asarray(part) for part in twin(WINDOWS[..., 0]))
    np.testing.assert_allclose(forecast, block(WINDOWS[..., 0])[1])
    np.testing.assert_allclose(forecast, forecast[:, :1] * [1, 2, 3], rtol=1e-5)
    assert np.ptp(backcast, axis=1).max() == 0


def test_keras_can_save_and_reload_it(net, tmp_path):
    net.save(tmp_path / "net.keras")
    loaded = keras.models.load_model(tmp_path / "net.keras", {"NBeatsBlock": NBeatsBlock})
    np.testing.assert_allclose(loaded(WINDOWS), net(WINDOWS))
