from functools import partial

import numpy as np

from course_lib.nets import TransformerForecaster
from course_lib.nets.training import seeded
from course_lib.nets.transformer import cut_patches, patch_transformer
from tests.contract import SEASON, Contract

small = partial(patch_transformer, patch=6, width=8)


class TestTransformer(Contract):
    load_arguments = staticmethod(lambda: {"network": small})

    def make(self):
        return TransformerForecaster(
            network=small, window=SEASON, horizon=3, epochs=8, learning_rate=0.01
        )


def test_each_target_is_cut_into_patches_that_end_at_the_cutoff():
    first, second, covariate = np.arange(1, 6), np.arange(11, 16), np.arange(21, 26)
    inputs = np.stack([first, second, covariate], axis=-1)[None].astype("float32")
    expected = [
        [[0, 1, 2, 0, 21, 22], [3, 4, 5, 23, 24, 25]],
        [[0, 11, 12, 0, 21, 22], [13, 14, 15, 23, 24, 25]],
    ]
    np.testing.assert_array_equal(cut_patches(inputs, targets=2, patch=3), expected)


def test_targets_share_weights_and_never_see_each_other():
    with seeded(0):
        net = small(window=12, horizon=4, features=2, targets=2)
    rng = np.random.default_rng(0)
    net.set_weights([rng.normal(0, 0.3, weight.shape) for weight in net.weights])
    a, b, c = rng.normal(size=(3, 12)).astype("float32")
    inputs = np.array([np.c_[a, b], np.c_[c, a]])
    outputs = np.reshape(net(inputs), (2, 4, 2))  # (example, step, target)
    np.testing.assert_allclose(outputs[0, :, 0], outputs[1, :, 1], atol=1e-5)
    assert not np.allclose(outputs[0, :, 0], outputs[0, :, 1], atol=1e-3)
