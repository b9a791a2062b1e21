from itertools import pairwise

import numpy as np
import pytest

from ghost_platform.density.descent import Loss, backpropagate
from ghost_platform.density.network import Network

RANDOM = np.random.default_rng(0)
X = RANDOM.uniform(-1, 1, (4000, 3)).astype("float32")


def test_outliers_do_not_move_the_fit():
    truth = np.column_stack([np.abs(X[:, 0]), X[:, 1]])
    spoiled = truth + np.float32(30) * (RANDOM.random((len(X), 1)) < 0.1)
    network = Network.fit(X, spoiled, Loss.DISTANCE, (32, 16), steps=40 * 20, seed=0)
    assert np.abs(network.predict(X) - truth).mean() < 0.08


def test_the_scale_is_the_mean_size_of_the_targets():
    targets = RANDOM.laplace(scale=np.exp(X[:, :1])).astype("float32")
    network = Network.fit(X, targets, Loss.LOG_SCALE, (16,), steps=40 * 10, seed=0)
    assert np.abs(network.predict(X) - X[:, :1]).mean() < 0.1


@pytest.mark.parametrize("untrained", [7.0, 100000.3, np.nan])
def test_an_input_that_never_varied_is_ignored(untrained):
    known = np.insert(X, 3, untrained, axis=1)
    network = Network.from_arrays(Network.fit(known, X[:, :1], Loss.DISTANCE, (8,), 40, 0).to_arrays())
    np.testing.assert_array_equal(network.predict(np.insert(X, 3, 50, axis=1)), network.predict(known))


PLAIN_LOSSES = {
    Loss.DISTANCE: lambda out, y: np.sqrt(np.square(out - y).sum(axis=1) + 0.003),
    Loss.LOG_SCALE: lambda out, y: (out + np.abs(y) * np.exp(-out)).sum(axis=1),
    Loss.CHANCE: lambda out, y: (np.logaddexp(0, out) - y * out).sum(axis=1),
}


@pytest.mark.parametrize("loss", Loss)
def test_the_gradient_is_the_slope_of_the_loss(loss):
    sizes, random = np.array([3, 5, 4, 2]), np.random.default_rng(1)
    parameters = random.normal(0, 0.3, (sizes[:-1] + 1) @ sizes[1:]).astype("float32")
    inputs, targets = X[:50], random.random((50, 2), "float32")

    def mean_loss(flat):
        values = inputs.astype(float)
        for n_inputs, n_units in pairwise(sizes):
            layer, flat = np.split(flat, [(n_inputs + 1) * n_units])
            sums = values @ layer[:-n_units].reshape(n_inputs, n_units) + layer[-n_units:]
            values = (sums + np.sqrt(sums**2 + 1)) / 2
        return PLAIN_LOSSES[loss](sums, targets).mean()

    slopes = [
        (mean_loss(parameters + h) - mean_loss(parameters - h)) / 2e-5 for h in 1e-5 * np.eye(len(parameters))
    ]
    backpropagate(parameters, sizes, inputs, targets, loss, gradient := np.empty_like(parameters))
    np.testing.assert_allclose(gradient, slopes, atol=2e-6)
    assert np.abs(slopes).max() > 0.01


def test_one_network_gives_the_mean_of_several():
    members = [Network.fit(X, X[:, :2], Loss.DISTANCE, (8, 6, 4), 40, seed) for seed in range(3)]
    expected = np.mean([member.predict(X) for member in members], axis=0)
    np.testing.assert_allclose(Network.mean_of(members).predict(X), expected, atol=1e-5)


def test_a_missing_input_counts_as_its_mean():
    gappy = np.where(RANDOM.random(X.shape) < 0.2, np.nan, X)
    network = Network.fit(gappy, X[:, :1], Loss.DISTANCE, (8,), 200, 0)
    assert np.corrcoef(network.predict(X)[:, 0], X[:, 0])[0, 1] > 0.9
    assert network.predict(np.full((1, 3), np.nan, "float32")) == network.predict(network.mean[None])
