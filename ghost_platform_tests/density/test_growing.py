import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from ghost_platform.density.growing import grow_forest


def basis_loss(y, weights, groups, n_basis):
    """The CDE loss of a partition on the tensor cosine basis, in plain NumPy."""
    basis = np.ones((len(y), 1))
    for axis in ((y - y.min(axis=0)) / np.ptp(y, axis=0)).T:
        cosines = np.sqrt(2) * np.cos(np.pi * np.outer(axis, np.arange(n_basis)))
        cosines[:, 0] = 1
        basis = (basis[:, :, None] * cosines[:, None]).reshape(len(y), -1)
    return -sum(np.square(weights[rows] @ basis[rows]).sum() / weights[rows].sum() for rows in groups)


@pytest.mark.parametrize(("n_axes", "n_basis"), [(1, 15), (1, 40), (2, 4), (2, 17)])
@pytest.mark.parametrize("seed", range(4))
def test_the_first_split_has_the_least_cde_loss(n_axes, n_basis, seed):
    random = np.random.default_rng(seed)
    X = random.choice([*range(12), np.nan], size=(300, 3))
    y = random.normal(size=(300, n_axes))
    forest = grow_forest(X, y, n_trees=1, max_features=None, n_basis=n_basis, random_state=seed)
    trees, counts = forest.trees, forest.bags.drawn(0)

    def loss(feature, threshold, missing_left):
        left = np.where(np.isnan(X[:, feature]), missing_left, X[:, feature] <= threshold)
        allowed = min(np.count_nonzero(counts[side]) for side in (left, ~left)) >= 5
        return basis_loss(y, counts, [left, ~left], n_basis) if allowed else np.inf

    least = min(
        loss(feature, cut, side) for feature in range(3) for cut in range(12) for side in (False, True)
    )
    assert loss(trees.feature[0], trees.threshold[0], trees.missing_left[0]) == pytest.approx(least, rel=1e-6)


@given(arrays(np.float32, (60, 3), elements=st.floats(width=32)), st.integers(1, 8))
def test_any_features_give_leaves_of_the_least_size(X, least):
    forest = grow_forest(X, np.arange(60), n_trees=2, min_samples_leaf=least, random_state=0)
    leaves = forest.trees.apply(X)
    drawn = np.concatenate([leaves[forest.bags.drawn(tree), tree] for tree in range(2)])
    assert np.bincount(drawn, minlength=forest.trees.n_leaves).min() >= least


def test_a_tree_does_not_depend_on_its_out_of_bag_responses():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(500, 3)), np.append([0, 1], random.random(498))
    forest = grow_forest(X, y, n_trees=1, max_samples=100, random_state=1)
    unseen = ~forest.bags.drawn(0) & (np.arange(500) > 1)
    other = grow_forest(X, np.where(unseen, 0.5, y), n_trees=1, max_samples=100, random_state=1)
    assert forest.bags.drawn(0).sum() == 100
    np.testing.assert_array_equal(other.trees.apply(X), forest.trees.apply(X))


def test_importances_find_a_feature_that_changes_only_the_spread():
    random = np.random.default_rng(0)
    X = random.normal(size=(2000, 4))
    y = random.normal(size=2000) * np.where(X[:, 2] > 0, 4, 1)
    importances = grow_forest(X, y, n_trees=10, min_samples_leaf=100, random_state=0).importances
    assert importances[2] > 0.7
    assert importances.sum() == pytest.approx(1)


def test_a_tree_stops_once_its_responses_are_equal():
    X = np.repeat([[0.0, 1], [1, 1]], 500, axis=0)
    X[:, 1] = np.arange(1000) % 17
    assert grow_forest(X, X[:, 0], n_trees=4, max_features=None, random_state=0).trees.n_leaves == 8


@pytest.mark.parametrize("n_values", [4095, 4096, 4097, 8191, 8192, 12288])
def test_any_number_of_distinct_values_fits_the_bins(n_values):
    x = np.arange(n_values, dtype=float)
    leaves = grow_forest(x[:, None], x, n_trees=1, min_samples_leaf=500, random_state=0).trees.apply(
        x[:, None]
    )
    assert leaves[0, 0] != leaves[-1, 0]
