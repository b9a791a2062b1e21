import numpy as np
import pytest

from ghost_platform.density.network import Network, distance_loss, log_scale_loss

RANDOM = np.random.default_rng(0)
X = RANDOM.uniform(-1, 1, (4000, 3)).astype("float32")


def test_outliers_do_not_move_the_fit():
    truth = np.column_stack([np.abs(X[:, 0]), X[:, 1]])
    spoiled = truth + np.float32(30) * (RANDOM.random((len(X), 1)) < 0.1)
    network = Network.fit(X, spoiled, distance_loss, (32, 16), steps=40 * 20, seed=0)
    assert np.abs(network.predict(X) - truth).mean() < 0.08


def test_the_scale_is_the_mean_size_of_the_targets():
    targets = RANDOM.laplace(scale=np.exp(X[:, :1])).astype("float32")
    network = Network.fit(X, targets, log_scale_loss, (16,), steps=40 * 10, seed=0)
    assert np.abs(network.predict(X) - X[:, :1]).mean() < 0.1


@pytest.mark.parametrize("untrained", [7.0, np.nan])
def test_an_input_that_never_varied_is_ignored(untrained):
    known = np.insert(X, 3, untrained, axis=1)
    network = Network.from_arrays(Network.fit(known, X[:, :1], distance_loss, (8,), 40, 0).to_arrays())
    np.testing.assert_array_equal(network.predict(np.insert(X, 3, 50, axis=1)), network.predict(known))
