import dataclasses
import hashlib
import json
import shutil

import numpy as np
import pandas as pd
import pytest

from ghost_platform import GhostGkModel, GhostGkSettings, keeper_features
from ghost_platform.errors import ArtifactError, GhostError, InputError
from ghost_platform.evaluation.scores import score_densities
from ghost_platform.goalkeeper.learning.training import choose_rows
from ghost_platform.goalkeeper.rows.features import FEATURES
from ghost_platform.goalkeeper.rows.history import HISTORY_FEATURES
from ghost_platform.simulation.soccer import simulate_season
from ghost_platform.tracking.assembly import build_match

QUICK = GhostGkSettings.quick()
*TRAINING, UNSEEN = simulate_season(weeks=5, matches_per_week=1, minutes=20, hz=2, habits={})


@pytest.fixture(scope="module")
def rows():
    return pd.concat([keeper_features(match.to_match(), 1) for match in TRAINING], ignore_index=True)


@pytest.fixture(scope="module")
def unseen():
    return keeper_features(UNSEEN.to_match()).query("excluded.isna()")


@pytest.fixture(scope="module")
def model(rows):
    return GhostGkModel(QUICK).fit(rows)


@pytest.fixture
def folder(model, tmp_path):
    model.save(tmp_path / "model", card="# Card\n")
    return tmp_path / "model"


def scores(model, rows):
    densities = model.predict_density(rows)
    table = score_densities(densities.probabilities, model.grid.cells(rows.gk_x, rows.gk_y), 0.25)
    return table.assign(error=np.hypot(*(densities.points - rows[["gk_x", "gk_y"]].to_numpy()).T)).mean()


def test_it_is_accurate_and_calibrated_on_a_new_match_and_on_its_freeze_frames(model, unseen):
    motion = [name for name in FEATURES if name.endswith(("_vx", "_vy", "speed"))]
    tracked = scores(model, unseen)
    frozen = scores(model, unseen.assign(**dict.fromkeys([*motion, *HISTORY_FEATURES], np.nan)))
    assert tracked.error < frozen.error < 0.3 * np.hypot(unseen.gk_x.std(), unseen.gk_y.std())
    assert tracked.area_90_m2 < frozen.area_90_m2
    assert [tracked.cover_90, frozen.cover_90] == pytest.approx([0.9, 0.9], abs=0.07)


def test_mirrored_and_turned_scenes_get_the_same_ghost(model):
    frames = UNSEEN.frames.head(23 * 200)
    plain, mirrored, turned = (
        model.predict_density(keeper_features(build_match(UNSEEN.info, view)))
        for view in (frames, frames.assign(y=68 - frames.y), frames.assign(x=105 - frames.x, y=68 - frames.y))
    )
    # Rounding can carry a feature across a split, which moves a rare row a little.
    assert np.quantile(np.abs(mirrored.points * [1, -1] + [0, 68] - plain.points), 0.95) < 1e-3
    assert np.quantile(np.abs(turned.points - plain.points), 0.95) < 1e-3
    for other in (mirrored.probabilities[:, :, ::-1], turned.probabilities):
        assert np.abs(other - plain.probabilities).sum(axis=(1, 2)).max() < 0.1


def test_a_density_describes_itself(model, unseen):
    densities = model.predict_density(unseen.head(5))
    density, cells = densities[3], densities.probabilities[3].astype(float)
    assert densities.probabilities.shape == (5, 60, 64)
    assert (density.grid_x[0], density.grid_y[-1]) == (0.25, 49.75)
    assert cells.sum() == pytest.approx(1, abs=1e-5)
    assert density.spread == pytest.approx(0.25 * np.exp(-(cells * np.log(cells)).sum()), rel=1e-4)
    assert cells.flat[model.grid.cells(density.mode_x, density.mode_y)] == cells.max()
    assert np.hypot(*(densities.points[3] - [density.mean_x, density.mean_y])) < 1
    region = density.region(0.9)
    assert cells[region].sum() >= 0.9 > cells[region].sum() - cells[region].min()
    with pytest.raises(dataclasses.FrozenInstanceError):
        density.spread = 0
    with pytest.raises(InputError, match="between 0 and 1"):
        density.region(90)


def test_columns_are_picked_by_name_and_batches_do_not_matter(model, unseen):
    points = model.predict(unseen)
    np.testing.assert_array_equal(model.predict(unseen.iloc[:, ::-1].drop(columns=["gk_x", "gk_y"])), points)
    np.testing.assert_allclose(model.predict(unseen.iloc[[7]]), points[[7]], atol=1e-4)
    np.testing.assert_allclose(
        np.vstack([d.points for _, d in model.iter_densities(unseen)]), points, atol=1e-4
    )
    assert model.predict_density(unseen.head(0)).probabilities.shape == (0, 60, 64)


@pytest.mark.parametrize("value", [np.nan, None, 0, 1e6, -1e6])
def test_any_row_gets_a_whole_density(model, value):
    densities = model.predict_density(pd.DataFrame([dict.fromkeys(FEATURES, value)]))
    assert np.isfinite(densities.points).all()
    assert densities.probabilities.min() > 0
    assert densities.probabilities.sum() == pytest.approx(1, abs=1e-4)


def test_bad_rows_are_refused_with_the_cause(model, unseen):
    for bad, cause in [
        (unseen.drop(columns="ball_x"), "lack features: ball_x"),
        (pd.concat([unseen, unseen.ball_x], axis=1), "two columns called ball_x"),
        (unseen.assign(phase="corner"), "must be numbers"),
        (unseen.assign(ball_y=np.inf), "ball_y is infinite"),
    ]:
        with pytest.raises(InputError, match=cause):
            model.predict(bad)
    with pytest.raises(InputError, match="40 not_visible"):
        GhostGkModel().fit(unseen.head(40).assign(excluded="not_visible"))
    with pytest.raises(GhostError, match="not fitted"):
        GhostGkModel().predict(unseen)


def test_a_fit_is_seeded_and_ignores_excluded_rows(model, rows, unseen):
    spoiled = rows.assign(gk_x=rows.gk_x.where(rows.excluded.isna(), 99))
    again = GhostGkModel(QUICK).fit(spoiled).predict_density(unseen)
    np.testing.assert_array_equal(again.probabilities, model.predict_density(unseen).probabilities)


def test_the_cap_is_shared_among_keepers_and_their_matches():
    sizes = {("a", "1"): 5000, ("a", "2"): 500, ("b", "1"): 900, ("c", "3"): 100}
    rows = pd.DataFrame(
        [key for key, size in sizes.items() for _ in range(size)], columns=["player_id", "game_id"]
    )
    chosen = choose_rows(
        rows.assign(gk_x=5, gk_y=34, excluded=None, is_shot=0), GhostGkSettings(max_rows=900)
    )
    assert rows.iloc[chosen].value_counts().to_dict() == dict(zip(sizes, [200, 200, 400, 100], strict=True))


def test_a_sweeper_model_learns_beyond_thirty_metres_from_one_match(unseen):
    high = unseen.assign(gk_x=unseen.gk_x + 20)
    high["excluded"] = np.where(high.gk_x > 30, "outside_grid", None)
    sweeper = GhostGkModel(QUICK.model_copy(update={"grid_depth_m": 52.5})).fit(high)
    densities = sweeper.predict_density(high.query("35 < gk_x < 50"))
    assert densities.probabilities.shape[1:] == (105, 64)
    assert densities.probabilities[:, 60:].sum(axis=(1, 2)).mean() > 0.95


def test_it_is_wider_on_a_new_feed_however_many_like_feeds_it_learned(model, rows, unseen):
    twins = GhostGkModel(QUICK).fit(
        rows.assign(feed=np.where(rows.game_id == rows.game_id[0], "a", "frames"))
    )
    assert (model.metadata["feeds"], twins.metadata["feeds"]) == (["frames"], ["a", "frames"])
    for fitted in (model, twins):
        own, new = (fitted.predict_density(unseen.assign(feed=f)).spread.mean() for f in ("frames", "other"))
        assert new > 1.5 * own
    unnamed = unseen.drop(columns="feed")
    assert not model.is_new_feed(unnamed).any() and twins.is_new_feed(unnamed).all()


def noisy(rows, feed, seed):
    noise = np.random.default_rng(seed).laplace(0, 1.5, (2, len(rows)))
    return rows.assign(feed=feed, gk_x=(rows.gk_x + noise[0]).clip(0, 30), gk_y=rows.gk_y + noise[1])


def test_each_feed_has_its_own_width_and_a_new_one_what_a_feed_that_was_left_out_needed(rows, unseen):
    is_second = rows.game_id == rows.game_id[0]
    mixed = pd.concat([noisy(rows[is_second], "second", 0), rows[~is_second]])
    settings, third = QUICK.model_copy(update={"borrow_width": False}), noisy(unseen, "third", 1)
    assert scores(GhostGkModel(settings).fit(rows), third).cover_90 < 0.7
    both = GhostGkModel(settings).fit(mixed)
    for new_match in (third, third.assign(feed="second"), unseen):
        assert scores(both, new_match).cover_90 == pytest.approx(0.9, abs=0.07)


def test_a_reloaded_model_predicts_the_same(model, folder, unseen):
    model.save(folder)
    loaded, densities = GhostGkModel.load(folder), model.predict_density(unseen)
    np.testing.assert_array_equal(loaded.predict(unseen), model.predict(unseen))
    np.testing.assert_array_equal(loaded.predict_density(unseen).probabilities, densities.probabilities)
    assert loaded.metadata["training_matches"] == sorted(match.info.match_id for match in TRAINING)
    assert [path.name for path in folder.parent.iterdir()] == ["model"]


def test_the_artifact_holds_no_frames(model, folder):
    with np.load(folder / "rfcde_weights.npz", allow_pickle=False) as arrays:
        leaves_per_tree = len(arrays["forest.histograms"]) / QUICK.n_trees
        assert all(len(np.atleast_1d(array)) < model.metadata["training_rows"] for array in arrays.values())
    assert leaves_per_tree < model.metadata["training_rows"] / 20


def test_windows_line_ends_still_load(folder):
    for name in ("metadata.json", "SHA256SUMS", "README.md"):
        (folder / name).write_bytes((folder / name).read_bytes().replace(b"\n", b"\r\n"))
    assert GhostGkModel.load(folder).settings == QUICK


def from_a_later_release(folder):
    old = (folder / "metadata.json").read_bytes()
    new = json.dumps(json.loads(old) | {"format_version": 99}).encode()
    (folder / "metadata.json").write_bytes(new)
    sums = (folder / "SHA256SUMS").read_text()
    (folder / "SHA256SUMS").write_text(
        sums.replace(*(hashlib.sha256(data).hexdigest() for data in (old, new)))
    )


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (shutil.rmtree, "SHA256SUMS is missing"),
        (lambda folder: (folder / "rfcde_weights.npz").unlink(), "rfcde_weights.npz is missing"),
        (
            lambda folder: (folder / "rfcde_weights.npz").write_bytes(b"PK"),
            "rfcde_weights.npz has been altered",
        ),
        (lambda folder: (folder / "metadata.json").write_text("{}"), "metadata.json has been altered"),
        (lambda folder: (folder / "extra.pkl").touch(), "extra.pkl is unlisted"),
        (lambda folder: (folder / "SHA256SUMS").write_text(""), "is unlisted"),
        (from_a_later_release, "newer format 99"),
    ],
)
def test_a_damaged_artifact_names_the_cause(folder, damage, cause):
    damage(folder)
    with pytest.raises(ArtifactError, match=cause):
        GhostGkModel.load(folder)


@pytest.mark.parametrize("name", ["notes.txt", "README.md"])
def test_saving_never_replaces_someone_elses_files(model, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(ArtifactError, match=name):
        model.save(tmp_path)
    assert (tmp_path / name).read_text() == "mine"
