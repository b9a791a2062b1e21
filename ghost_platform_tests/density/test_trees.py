import subprocess
import sys

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

from ghost_platform.density.boosted import BoostedTrees
from ghost_platform.density.growing import grow_forest
from ghost_platform.density.trees import LEAF, Trees
from ghost_platform.errors import ArtifactError, InputError


@pytest.fixture(scope="module")
def data():
    random = np.random.default_rng(0)
    X = random.normal(size=(1500, 4)).astype(np.float32)
    y = X[:, 0] * X[:, 1] + X[:, 2]
    X[:, :3][random.random((1500, 3)) < 0.1] = np.nan
    return X, y + 3 * np.isnan(X[:, 0])


@pytest.fixture(scope="module")
def trees(data):
    return grow_forest(*data, n_trees=3, min_samples_leaf=1, random_state=0).trees


def boost(X, y, **settings):
    with threadpool_limits(1):
        return HistGradientBoostingRegressor(max_iter=15, **settings).fit(X, y)


def descend(trees, node, row):
    while trees.feature[node] != LEAF:
        value = row[trees.feature[node]]
        goes_left = trees.missing_left[node] if np.isnan(value) else value <= trees.threshold[node]
        node = trees.left[node] + (not goes_left)
    return node


@pytest.mark.parametrize("n_rows", [0, 1, 9, 601])
def test_apply_equals_a_plain_descent(trees, data, n_rows):
    X = data[0][:n_rows]
    nodes = np.array([descend(trees, root, row) for row in X for root in trees.roots], int)
    assert trees.depths.min() > 10
    np.testing.assert_array_equal(
        trees.apply(X), (np.cumsum(trees.feature == LEAF) - 1)[nodes].reshape(n_rows, 3)
    )


def test_leaves_are_numbered_tree_after_tree(trees, data):
    leaves = trees.apply(data[0])
    np.testing.assert_array_equal(np.unique(leaves), np.arange(trees.n_leaves))
    np.testing.assert_array_equal(leaves.min(axis=0), trees.leaf_starts[:-1])


def test_wrong_shapes_are_refused(trees, data):
    with pytest.raises(InputError, match="4 features"):
        trees.apply(np.zeros((2, 3)))
    with pytest.raises(InputError, match="one value for each"):
        trees.sum_leaves(data[0], np.zeros(3))


@pytest.mark.parametrize("name", ["feature", "left", "roots"])
def test_arrays_that_point_out_of_bounds_are_refused(trees, name):
    arrays = trees.to_arrays()
    arrays[name] = np.append(10**6, arrays[name][1:])
    with pytest.raises(ArtifactError, match="damaged"):
        Trees.from_arrays(arrays)


@pytest.mark.parametrize("loss", ["squared_error", "absolute_error"])
def test_boosted_trees_equal_scikit_learn_even_at_thresholds(data, loss):
    model = boost(*data, loss=loss)
    ours = BoostedTrees.from_arrays(BoostedTrees.from_sklearn(model).to_arrays())
    on_edge = np.repeat(ours.trees.threshold[:, None], 4, axis=1)
    above = np.nextafter(on_edge, np.float32(np.inf))
    X = np.vstack([data[0], on_edge, above, np.full((1, 4), np.nan), np.full((1, 4), -np.inf)])
    with threadpool_limits(1):
        np.testing.assert_allclose(ours.predict(X), model.predict(X), atol=1e-9)


@pytest.mark.parametrize("settings", [{"loss": "poisson"}, {"categorical_features": [0]}])
def test_boosting_that_would_be_served_wrongly_is_refused(settings):
    X = np.arange(100.0)[:, None] % 3
    with pytest.raises(InputError, match="Cannot export"):
        BoostedTrees.from_sklearn(boost(X, X[:, 0] + 1, **settings))


def test_serving_trees_does_not_import_scikit_learn():
    code = "import sys, ghost_platform.density.boosted; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
