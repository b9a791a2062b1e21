from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import check_estimator

from ghost_platform import parallel
from ghost_platform.density import RFCDE
from ghost_platform.errors import ArtifactError, InputError

GRID = np.linspace(-9, 9, 145)


def simulate(n_rows, n_axes=1, seed=0):
    """Each axis of y is a unit normal around one feature."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 4))
    y = X[:, :n_axes] + random.normal(size=(n_rows, n_axes))
    return X, y if n_axes == 2 else y[:, 0]


def plain_weights(model, X_train, X):
    together = model.trees_.apply(X)[:, None] == model.trees_.apply(X_train)
    return (together / together.sum(axis=1, keepdims=True)).mean(axis=2)


@pytest.fixture(scope="module")
def line():
    X, y = simulate(1500)
    X[::7, 1] = np.nan
    return RFCDE(40, random_state=0).fit(X, y), X, y


@pytest.fixture(scope="module")
def plane():
    X, y = simulate(1500, 2)
    return RFCDE(40, random_state=0).fit(X, y * [1, 2]), X, y * [1, 2]


def test_weights_mean_and_quantiles_follow_their_formulas(line):
    model, X, y = line
    new, _ = simulate(200, seed=1)
    weights = plain_weights(model, X, new)
    np.testing.assert_allclose(model.weights(new), weights, atol=1e-12)
    np.testing.assert_allclose(model.weights(new, sparse=True) @ y, weights @ y, atol=1e-12)
    np.testing.assert_allclose(model.predict(new), weights @ y, atol=1e-12)
    for level, found in zip([0.1, 0.9], model.predict_quantiles(new, [0.1, 0.9]).T, strict=True):
        assert np.all((weights * (y <= found[:, None])).sum(axis=1) >= level - 1e-9)
        assert np.all((weights * (y < found[:, None])).sum(axis=1) <= level + 1e-9)


@pytest.mark.parametrize("n_rows", [3, 200])
@pytest.mark.parametrize("grid", [GRID, [2, -1, 0.5, 0.5, 40], [0.3], [99, 100], np.linspace(-2, 2, 700)])
def test_a_1d_density_follows_its_formula(line, n_rows, grid):
    model, X, y = line
    expected = plain_weights(model, X, X[:n_rows]) @ norm.pdf(grid, y[:, None], model.bandwidth_)
    np.testing.assert_allclose(model.predict_density(X[:n_rows], grid), expected, rtol=1e-5, atol=1e-10)


def test_a_2d_density_and_its_loss_follow_their_formulas(plane):
    model, X, y = plane
    new, observed = simulate(20, 2, seed=1)
    weights, widths = plain_weights(model, X, new), model.bandwidth_
    axes = GRID[::-4], GRID[::3]
    first, second = (norm.pdf(axes[axis], y[:, [axis]], widths[axis]) for axis in range(2))
    expected = np.einsum("ni,ia,ib->nab", weights, first, second, optimize=True)
    np.testing.assert_allclose(model.predict_density(new, axes), expected, rtol=1e-5, atol=1e-10)

    squares = ((weights @ norm.pdf(y[:, None], y, np.sqrt(2) * widths).prod(axis=2)) * weights).sum(axis=1)
    at_observed = (weights * norm.pdf(observed[:, None], y, widths).prod(axis=2)).sum(axis=1)
    assert model.cde_loss(new, observed) == pytest.approx(np.mean(squares - 2 * at_observed), rel=1e-3)
    assert model.predict(new).shape == (20, 2)
    assert model.predict_quantiles(new, [0.1, 0.5, 0.9]).shape == (20, 3, 2)


def test_a_known_2d_density_is_recovered(plane):
    new, _ = simulate(100, 2, seed=1)
    truth = norm.pdf(GRID, new[:, [0]])[:, :, None] * norm.pdf(GRID, 2 * new[:, [1]], 2)[:, None]
    assert np.square(plane[0].predict_density(new, (GRID, GRID)) - truth).sum() < 0.2 * np.square(truth).sum()


def test_two_modes_are_told_from_one_with_the_same_mean():
    random = np.random.default_rng(0)
    X = random.normal(size=(2000, 2))
    y = random.normal(size=2000) + (X[:, 0] > 0) * random.choice([-4, 4], 2000)
    model = RFCDE(30, min_samples_leaf=50, random_state=0).fit(X, y)
    expected = np.array([[0, 1, 0], [0.5, 0, 0.5]]) * norm.pdf(0, scale=np.hypot(1, model.bandwidth_))
    np.testing.assert_allclose(model.predict_density([[-1, 0], [1, 0]], [-4, 0, 4]), expected, atol=0.06)


@pytest.mark.parametrize("copies", [1, 3])
def test_the_bandwidth_is_nearly_the_best_for_new_rows(copies):
    X, y = simulate(1500)
    new, _ = simulate(500, seed=1)
    model = RFCDE(60, random_state=0).fit(np.tile(X, (copies, 1)), np.tile(y, copies))
    truth, errors = norm.pdf(GRID, new[:, [0]]), []
    for width in [model.bandwidth_[0], *np.geomspace(0.1, 2, 14)]:
        model.bandwidth_ = np.array([width])
        errors.append(np.square(model.predict_density(new, GRID) - truth).sum())
    assert errors[0] < 1.15 * min(errors)


@pytest.mark.parametrize(
    ("change", "least"),
    [(np.rint, 0.5), (lambda y: np.maximum(y, 0), 0.1), (lambda y: np.append(1e5, y[1:]), 0.2)],
    ids=["rounded", "point mass", "outlier"],
)
def test_awkward_responses_keep_a_sensible_bandwidth(change, least):
    X, y = simulate(1500)
    assert least <= RFCDE(30, random_state=0).fit(X, change(y)).bandwidth_[0] < 1


def test_one_wild_response_does_not_blind_the_splits():
    X, y = simulate(1500)
    y[0] = 1e6
    forest = RFCDE(30, random_state=0).fit(X, y)
    medians = [
        forest.predict_quantiles(np.insert(X[:100, 1:], 0, x, axis=1), 0.5).mean() for x in (-1.5, 1.5)
    ]
    np.testing.assert_allclose(medians, [-1.5, 1.5], atol=0.4)


def test_a_forest_without_splits_does_not_get_a_narrow_kernel_by_luck():
    X, y = simulate(1500)
    widths = [RFCDE(10, min_samples_leaf=1500, random_state=seed).fit(X, y).bandwidth_ for seed in range(8)]
    assert min(widths) > 0.1


def test_the_bandwidth_is_in_the_units_of_each_axis(plane):
    model, X, y = plane
    rescaled = RFCDE(40, random_state=0).fit(X, y * [1024, 1])
    np.testing.assert_allclose(rescaled.bandwidth_, model.bandwidth_ * [1024, 1])


@pytest.mark.parametrize("n_rows", [1, 200])
def test_a_constant_response_gives_a_proper_density(n_rows):
    X, _ = simulate(n_rows)
    model = RFCDE(3, random_state=0).fit(X, np.full(n_rows, 2.0))
    density = model.predict_density(X[:1], GRID)[0]
    assert GRID[density.argmax()] == 2
    assert np.trapezoid(density, GRID) == pytest.approx(1, abs=1e-3)


def test_missingness_itself_can_be_learnt():
    X, y = simulate(600)
    X[:300, 3], y[:300] = np.nan, y[:300] + 20
    model = RFCDE(20, max_features=None, random_state=0).fit(X, y)
    missing, usual, extreme = model.predict([[0, 0, 0, value] for value in (np.nan, 0, 9)])
    np.testing.assert_allclose([missing, usual], [20, 0], atol=1)
    assert extreme < 4  # A few trees keep the highest values with the missing ones.


def test_a_seed_fixes_the_fit_on_any_number_of_cores(line, monkeypatch):
    model, X, y = line
    monkeypatch.setattr(parallel, "thread_count", lambda: 1)
    same, other = (RFCDE(40, random_state=seed).fit(X, y) for seed in (0, 1))
    assert same.bandwidth_ == model.bandwidth_
    np.testing.assert_array_equal(same.predict(X), model.predict(X))
    assert not np.array_equal(other.predict(X), model.predict(X))


def test_several_threads_can_share_a_model(plane):
    model, X, _ = plane
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: model.predict_density(X[:400], (GRID[::9], GRID[::9])), range(4)))
    for result in results:
        np.testing.assert_array_equal(result, model.predict_density(X[:400], (GRID[::9], GRID[::9])))


def test_a_saved_model_predicts_the_same_and_remembers_its_columns(tmp_path):
    X, y = simulate(200)
    X = pd.DataFrame(X, columns=list("abcd"))
    model = RFCDE(np.int64(5), random_state=0).fit(X, y)
    np.savez(tmp_path / "forest.npz", **model.to_arrays())
    with np.load(tmp_path / "forest.npz", allow_pickle=False) as arrays:
        loaded = RFCDE.from_arrays(arrays)
    assert loaded.get_params() == model.get_params()
    np.testing.assert_array_equal(loaded.predict_density(X, GRID), model.predict_density(X, GRID))
    with pytest.raises(InputError, match="same order"):
        loaded.predict(X[list("dcba")])


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("format_version", lambda version: version + 1, "upgrade"),
        ("members", lambda members: members + 1, "damaged"),
        ("responses", lambda responses: responses[1:], "damaged"),
    ],
)
def test_a_newer_or_damaged_model_is_refused(line, name, change, message):
    arrays = line[0].to_arrays()
    with pytest.raises(ArtifactError, match=message):
        RFCDE.from_arrays({**arrays, name: change(arrays[name])})


@pytest.mark.parametrize(
    "setting",
    [{"n_trees": 0}, {"max_features": 1.5}, {"min_samples_leaf": 0.1}, {"n_basis": 1}, {"bandwidth": -1}],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        RFCDE(**setting).fit(*simulate(20))


def test_bad_data_is_named(line, plane):
    model, X, y = line
    for call, message in [
        (lambda: RFCDE().fit(X, X[:, 1]), "y holds missing"),
        (lambda: RFCDE().fit(X, y[1:]), "y must have shape"),
        (lambda: model.predict_density(X, (GRID, GRID)), "flat array"),
        (lambda: plane[0].predict_density(X, GRID), "pair of axes"),
        (lambda: model.predict_quantiles(X, [50]), "between 0 and 1"),
        (lambda: RFCDE(1, bandwidth=1e-6).fit(*plane[1:]).score(*plane[1:]), "too narrow"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
    with pytest.raises(NotFittedError):
        RFCDE().predict(X)


def test_no_rows_give_empty_results(line):
    model, X, _ = line
    assert model.predict_density(X[:0], GRID).shape == (0, len(GRID))
    assert model.weights(X[:0]).shape == (0, len(X))


def test_scikit_learn_conventions_hold():
    results = check_estimator(RFCDE(3), on_fail=None, on_skip=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []


def test_a_grid_search_prefers_the_better_density():
    search = GridSearchCV(RFCDE(10, random_state=0), {"bandwidth": [0.02, 0.6, 8]}, cv=2)
    assert search.fit(*simulate(400)).best_params_ == {"bandwidth": 0.6}


def test_past_max_rows_each_tree_holds_a_sample_and_every_row_counts():
    X = np.random.default_rng(0).random((2000, 2))
    model = RFCDE(100, max_features=None, max_rows=400, random_state=0).fit(X, X[:, 0])
    assert model.leaf_weights_.nnz == 100 * 400
    assert len(np.unique(model.leaf_weights_.indices)) == 2000
    assert np.abs(RFCDE.from_arrays(model.to_arrays()).predict(X) - X[:, 0]).mean() < 0.02
