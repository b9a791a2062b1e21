"""A simulated season from validation to a served model, with the commands that manage it."""

import base64
import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import requests
from click.testing import CliRunner

from ghost_platform.api.model import resolve_model
from ghost_platform.cli import main
from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.goalkeeper.pipeline_settings import KeeperSettings
from ghost_platform.goalkeeper.recipe import GHOST
from ghost_platform.goalkeeper.rows.features import FEATURES, keeper_features
from ghost_platform.goalkeeper.validation.card import model_card
from ghost_platform.registry.publishing import publish_fit
from ghost_platform.registry.store import Registry
from ghost_platform.simulation.soccer import simulate_season, write_season
from ghost_platform.storage.warehouse import Warehouse
from ghost_platform.training.drift import measure_drift
from ghost_platform.training.fit_set import FitSet

NAME = "ghost-gk-default"


@pytest.fixture(scope="module")
def rows():
    season = simulate_season(weeks=3, matches_per_week=1, minutes=10, hz=2, habits={})
    weeks = [
        keeper_features(match.to_match(), sample_hz=1).assign(
            match_week=f"W{week}", provider="frames", simulated=True
        )
        for week, match in enumerate(season)
    ]
    return pd.concat(weeks, ignore_index=True)


@pytest.fixture(scope="module")
def season(rows, tmp_path_factory, blank_database):
    """Version 1 is a fair model of two weeks; version 2 a poor one of three."""
    root = tmp_path_factory.mktemp("warehouse")
    (root / "mlflow").mkdir()
    shutil.copyfile(blank_database, root / "mlflow" / "mlflow.db")
    warehouse, fair = Warehouse(root), KeeperSettings.quick().model_copy(update={"max_folds": 2})
    warehouse.admit(simulated=True)
    registry = Registry.of(warehouse)
    poor = fair.model_copy(update={"max_rows": 150, "boosting_rounds": 2, "network_epochs": 1})
    for weeks, settings in [(["W0", "W1"], fair), (["W2"], poor)]:
        for week in weeks:
            warehouse.publish(GHOST.rows, week, rows[rows.match_week == week], week)
        fit_set = FitSet.begin(warehouse, GHOST, settings.model_copy)
        for label in fit_set.folds:
            fit_set.validate(label, settings)
        publish_fit(registry, fit_set, "default", settings, {"calibration.png": b"\x89PNG"})
    scores = fit_set.scores("default")
    return registry, scores


@pytest.fixture
def champion(season):
    return KeeperModel.load(season[0].fetch(f"models:/{NAME}@champion"))


def test_the_challenger_is_compared_with_the_champion_on_the_week_it_never_saw(season, champion, rows):
    week = rows.query("match_week == 'W2' and excluded.isna()")
    grids = champion.predict_density(week).probabilities.reshape(len(week), -1)
    hits = 0.999 * grids[np.arange(len(week)), champion.grid.cells(week.gk_x, week.gk_y)] + 0.001 / 3840

    decision = season[0].find(NAME, "challenger").decision

    assert not decision.promoted
    assert not decision.gates[-1].passed
    assert f"version 1's {-np.log(4 * hits).mean():.3f} on 1 week(s) new to it" in decision.gates[-1].detail


def test_a_week_that_slips_is_warned_of_and_one_that_is_far_off_is_held(season, champion, rows):
    week, validated = rows.query("match_week == 'W2'"), season[0].weekly_scores(season[0].champion(NAME))

    def verdict(rows, validated=validated):
        drift = measure_drift(GHOST, champion, validated, rows)
        return drift and (drift["slipped"], drift["held"])

    error = measure_drift(GHOST, champion, validated, week)["error_m"]
    assert verdict(week[:20]) is None
    assert verdict(week) == (False, False)
    assert verdict(week, validated.assign(error_m=error / 1.3)) == (True, False)
    assert verdict(week.assign(gk_x=week.gk_x + 4)) == (True, True)


def test_the_scores_that_decide_come_first_and_say_which_way_is_better(season):
    metrics = season[0].run_data(season[0].champion(NAME)).metrics

    assert sorted(metrics)[:2] == ["1. log_loss - lower is better", "2. error_m - lower is better"]
    assert metrics["1. log_loss - lower is better"] == metrics["log_loss"]


def test_the_logged_model_has_no_pickle_and_never_asks_pip_for_this_project(season):
    model = season[0].fetch(f"models:/{NAME}/1").parents[1]

    assert {path.suffix for path in model.rglob("*")} <= {"", ".py", ".npz", ".json", ".md", ".txt", ".yaml"}
    for name in ("requirements.txt", "conda.yaml", "python_env.yaml"):
        assert "ghost" not in (model / name).read_text()
    assert not (model / "uv.lock").exists()
    assert (model / "artifacts/source/ghost_platform/goalkeeper/serving.py").exists()
    assert (model.parent / "calibration.png").read_bytes().startswith(b"\x89PNG")


def test_the_card_gives_scores_exclusions_credit_and_the_command(season, rows):
    model = KeeperModel.load(season[0].fetch(f"models:/{NAME}/2"))
    credit = "Club's <b>data</b>; $(date)"

    card = model_card(model, "default", rows, season[1], credit)

    assert "SIMULATED" in card.splitlines()[2]
    assert f"| {model.metadata['scores']['error_m']:.2f} ± " in card
    for reason, count in rows.excluded.value_counts().items():
        assert re.search(rf"`{reason}`.*\| {count:,} \|", card)
    assert "Credit: Club's &lt;b&gt;data" in card
    assert {"--max-rows=150", credit} <= set(shlex.split(card.splitlines()[-1]))


def test_the_card_says_what_the_model_ignores_and_when_it_widens(season, champion, rows):

    card = model_card(champion, "default", rows, season[1])

    assert "never sees the keeper, the clock or the score" in card
    assert not {"time_seconds", "period_id", "score_diff"} & set(champion.metadata["feature_names"])
    assert "It learned from: frames. On any other feed" in card


def test_an_artifact_holds_no_path_of_the_machine(season):
    folder = season[0].fetch(f"models:/{NAME}/1")

    for name in ("README.md", "metadata.json"):
        assert not re.search(r"""(?<![\w/])/[\w.-]+/""", (folder / name).read_text("utf-8"))


def test_a_registered_name_means_its_champion_unless_a_folder_has_it(season, champion, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    warehouse = season[0].folder.parent
    assert season[0].champion(NAME).support == "a grid 30 m deep"
    assert resolve_model(NAME, warehouse).metadata == champion.metadata
    shutil.copytree(season[0].fetch(f"models:/{NAME}/2"), NAME)
    assert resolve_model(NAME, warehouse).settings.max_rows == 150


def test_the_card_warns_of_unflagged_broadcast_data_until_a_keeper_is_flagged(season, champion, rows):
    champion.metadata["simulated"] = False
    hidden = rows.assign(excluded=rows.excluded.mask(rows.index < 5, "not_visible"))
    untracked = hidden.assign(gk_x=rows.gk_x.mask(rows.index < 5))

    assert "marks no keeper as extrapolated" in model_card(champion, "default", untracked, season[1])
    assert "marks no keeper as extrapolated" not in model_card(champion, "default", hidden, season[1])


def test_the_models_commands(season, tmp_path):
    shutil.copytree(season[0].folder, tmp_path / "demo" / "mlflow")

    def ghost(*arguments, code=0):
        result = CliRunner().invoke(main, ["models", *map(str, arguments), "--warehouse", str(tmp_path)])
        assert result.exit_code == code, result.output
        return result.output

    assert re.search(r"(?s)SIMULATED.*1 champion.*2 challenger.*missed", ghost("list"))
    assert re.search(r"(?s)max_rows +36000 +150.*log_loss.*MISSED", ghost("compare"))
    assert "missed a gate" in ghost("promote", "default")
    ghost("export", "default", tmp_path / "out")
    assert KeeperModel.load(tmp_path / "out").settings.max_rows == 150

    assert "Version 1 is the champion" in ghost("rollback", NAME)
    assert "--overwrite" in ghost("export", "default", tmp_path / "out", code=1)
    ghost("export", "default", tmp_path / "out", "--overwrite")
    assert KeeperModel.load(tmp_path / "out").metadata["training_weeks"] == ["W0", "W1"]
    assert (tmp_path / "out" / "README.md").read_text("utf-8").startswith(f"# {NAME}")

    (tmp_path / "out" / "notes.txt").write_text("mine")
    assert "other files" in ghost("export", "default", tmp_path / "out", "--overwrite", code=1)
    assert (tmp_path / "out" / "notes.txt").read_text() == "mine"
    assert "`full 2`" in ghost("promote", 2, code=2)
    assert "no version or alias '9'" in ghost("promote", "default", 9, code=1)
    assert f"It has {NAME}" in ghost("list", "full", code=1)


@pytest.fixture(scope="module")
def url(season, mlflow_command):
    command = ["models", "serve", "-m", f"models:/{NAME}@champion", "--env-manager", "local"]
    uri = season[0].tracking_uri
    with mlflow_command(
        *command, MLFLOW_TRACKING_URI=uri, MLFLOW_ALLOW_PICKLE_DESERIALIZATION="false"
    ) as url:
        yield url


@pytest.fixture
def ask(url):
    def ask(records, **params):
        body = json.dumps({"dataframe_records": records, "params": params})
        response = requests.post(f"{url}/invocations", body, headers={"Content-Type": "application/json"})
        return response.status_code, json.loads(response.text, parse_constant=pytest.fail)

    return ask


def test_the_manuals_request_is_answered(url, tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "registry.md").read_text("utf-8")
    example = "".join(re.findall(r"(?s)```python\n(.*?)```", page))
    example, count = re.subn(r"http://[\d.:]+", url, example)
    assert count == 2
    monkeypatch.chdir(tmp_path)
    write_season("data", weeks=1, matches_per_week=1, minutes=1, hz=2)[0].rename("data/1886347")
    names = {}

    exec(example, names)

    assert np.shape([answer["probabilities"] for answer in names["predictions"]]) == (10, 60, 64)
    np.testing.assert_allclose(names["grid"], names["predictions"][0]["probabilities"], rtol=1e-6)


@pytest.fixture
def frame(rows):
    return json.loads(rows.loc[rows.excluded.isna(), list(FEATURES)].iloc[50].to_json())


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda name, value: value, id="as it is"),
        pytest.param(lambda name, value: value and round(value), id="integers"),
        pytest.param(lambda name, value: value if name in ("ball_x", "ball_y") else None, id="nulls"),
    ],
)
def test_the_server_answers_as_the_model_does(ask, champion, frame, change):
    frame = {name: change(name, value) for name, value in frame.items()}
    expected = champion.predict_density(pd.DataFrame([frame], dtype=float))

    status, body = ask([frame | {"note": "ignored"}])
    [with_density] = ask([frame], density=True)[1]["predictions"]

    assert status == 200
    [answer] = body["predictions"]
    assert list(answer) == ["ghost_gk_x", "ghost_gk_y", "ghost_gk_density_spread"]
    np.testing.assert_allclose(list(answer.values()), [*expected.points[0], expected.spread[0]], rtol=1e-5)
    np.testing.assert_allclose(with_density["probabilities"], expected.probabilities[0], atol=1e-7)
    [packed] = ask([frame], density=True, packed=True)[1]["predictions"]
    cells = np.frombuffer(base64.b64decode(packed["probabilities_base64"]), "<f4")
    assert cells.reshape(60, 64).tolist() == with_density["probabilities"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"ball_x": None}, "Row 1: ball_x is null"),
        ({"ball_vx": float("inf")}, "Row 1: ball_vx is infinite"),
        ({"ball_y": 3400}, "Row 1: ball_y is far off the pitch"),
        ({"phase": "corner"}, "phase"),
    ],
)
def test_a_bad_value_is_a_400_with_its_cause(ask, frame, change, cause):
    status, body = ask([frame, frame | change])

    assert status == 400
    assert cause in body["message"]


def test_a_missing_feature_or_too_many_densities_is_a_400(ask, frame):
    status, body = ask([frame] * 1001, density=True)
    assert (status, "at most 1,000 densities" in body["message"]) == (400, True)
    del frame["ball_vy"]
    status, body = ask([frame])
    assert (status, "missing inputs ['ball_vy']" in body["message"]) == (400, True)
