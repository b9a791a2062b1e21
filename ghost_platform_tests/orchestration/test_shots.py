"""StatsBomb's files to a registered goal model and every shot's value; and a warehouse with too few shots."""

import numpy as np
import pandas as pd
import pytest

from ghost_platform import GoalModel, score_shots, shot_features
from ghost_platform.goalkeeper.shots.recipe import GOAL
from ghost_platform.goalkeeper.shots.tables import SHOT_FEATURES, SHOTS
from ghost_platform.registry.store import Registry
from ghost_platform.simulation.soccer import write_season
from ghost_platform.storage.warehouse import Warehouse
from ghost_platform.training.fit_set import FitSet
from ghost_platform_tests.orchestration.seasons import edit_facts, ghost, query, run, season, versions

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def scouted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scouted")
    matches = write_season(
        folder / "data", format="statsbomb", weeks=2, matches_per_week=2, shots_per_match=300
    )
    run(folder / "data", folder / "warehouse")
    return matches[0], folder / "warehouse"


def test_every_shot_is_valued_by_models_that_never_saw_its_week(scouted):
    warehouse = Warehouse(scouted[1])
    shots, rows, fit_set = (
        warehouse.read(SHOTS),
        warehouse.read(SHOT_FEATURES),
        FitSet.latest(warehouse, GOAL),
    )
    assert len(shots) == 1200 and not shots.in_sample.any()
    first = (shots.match_week == "2024-W32") & (shots.status == "graded")
    model = fit_set.fold_model("goal-2024-W32")
    assert model.metadata["training_weeks"] == ["2024-W33"]
    np.testing.assert_allclose(shots.goal_chance[first], model.predict(rows[first]), atol=1e-6)
    assert query(scouted[1], "select sum(shots) from keeper_shot_summaries") == [
        ((shots.status == "graded").sum(),)
    ]
    assert sorted(query(scouted[1], "select distinct method from goal_cv_summary")) == [
        ("goal",),
        ("keeper_blind",),
    ]
    assert list(fit_set.folder.glob("pictures-*/calibration.png"))


def test_a_registered_ghost_brings_its_goal_model_and_the_file_names_both(scouted, tmp_path):
    match, warehouse = scouted
    out = tmp_path / "shots.csv"
    printed = ghost("score", match, "--shots", "--model=full", "--out", out, "--warehouse", warehouse).output
    written = pd.read_csv(out)
    for column, address in (("model", "models:/ghost-gk-full/1"), ("goal_model", "models:/ghost-gk-goal/1")):
        assert address in printed and set(written[column]) == {address}
    assert written.positioning_goals.notna().equals(written.status == "graded")
    assert set(score_shots(match, warehouse=warehouse).model) == {"bundled"}


def test_the_registered_goal_model_is_served_as_it_predicts(scouted):
    import mlflow.pyfunc

    folder = Registry(scouted[1] / "mlflow").fetch("models:/ghost-gk-goal@champion")
    model, rows = GoalModel.load(folder), shot_features(scouted[0]).query("excluded.isna()")
    served = mlflow.pyfunc.load_model(str(folder.parents[1]))
    np.testing.assert_allclose(
        served.predict(rows[model.features].astype(float)).goal_chance, model.predict(rows)
    )


def test_too_few_shots_give_metres_until_a_goal_model_is_named(scouted, trained, copied, tmp_path):
    counts = "select count(depth_offset_m), count(positioning_goals) from keeper_shots"
    values = "select sum(deterrent_value) from keeper_grades"
    [(metres, goals)] = query(trained.warehouse, counts)
    assert metres > goals == 0 and "metres only" in trained.output

    assert (
        "SHA256SUMS is missing"
        in run(copied.data, copied.warehouse, "--goal-model", tmp_path, status=1).output
    )
    ghost("models", "export", "goal", tmp_path / "goal", "--warehouse", scouted[1])
    run(copied.data, copied.warehouse, "--goal-model", tmp_path / "goal")
    assert query(copied.warehouse, counts) == [(metres, metres)]
    assert query(copied.warehouse, values) != query(trained.warehouse, values)
    assert versions(copied.warehouse) == [1, 1]


def test_with_several_feeds_validation_holds_each_out(tmp_path):
    data, warehouse = season(tmp_path / "data", weeks=2), tmp_path / "warehouse"
    edit_facts(data / "2001", feed="other")
    run(data, warehouse)
    held_out = (
        "select distinct feed from cv_scores where variant = 'new_feed' and held_out = 'feed' order by 1"
    )
    assert query(warehouse, held_out) == [("frames",), ("other",)]
    card = (Registry(warehouse / "mlflow").fetch("models:/ghost-gk-default/1") / "README.md").read_text(
        "utf-8"
    )
    assert "| feed left out |" in card
