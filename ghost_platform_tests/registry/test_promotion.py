from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from ghost_platform.errors import ArtifactError
from ghost_platform.registry.promotion import Contest
from ghost_platform.registry.records import Decision, Evidence, Version

CHAMPION = Version("toy", 1, ("champion",), "", "", "", pd.Timestamp(0), ("1", "2"), False, None, None)


def scores(losses, cover=0.9):
    """Two blocks a week, from {week: one loss or two}."""
    return pd.DataFrame(
        {"week": week, "block": f"{week}{half}", "rows": 100, "log_loss": loss, "cover_90": cover}
        for week, pair in losses.items()
        for half, loss in enumerate(np.broadcast_to(pair, 2))
    )


def judge(losses, *, cover=0.9, gap=0.5, champion=CHAMPION, score_weeks=None, served=2.0):
    """The champion scores 3 on its folds, and 4 on any new week."""
    evidence = Evidence(scores(losses, cover), {"flat": 2.0, "rule": gap}, list(losses), simulated=False)
    score_weeks = score_weeks or (lambda weeks: scores(dict.fromkeys(weeks, 4.0)))

    def score(version, weeks):
        return score_weeks(weeks) if version else scores(dict.fromkeys(weeks, served))

    return Contest(evidence, "new fit", score, lambda _: scores({1: 3, 2: 3})).decide(champion, None)


def missed(decision):
    return [gate.name for gate in decision.gates if not gate.passed]


@pytest.mark.parametrize(
    ("change", "gates"),
    [
        ({}, []),
        ({"cover": 0.851}, []),
        ({"cover": 0.84}, ["coverage"]),
        ({"cover": 0.96}, ["coverage"]),
        ({"gap": -0.01}, ["baselines"]),
        ({"gap": np.nan}, ["baselines"]),
    ],
)
def test_each_gate_can_stop_a_challenger_but_only_warns_a_first_version(change, gates):
    later, first = judge({1: 3, 2: 3}, **change), judge({1: 3, 2: 3}, champion=None, **change)

    assert (later.promoted, missed(later)) == (not gates, gates)
    assert (first.promoted, len(first.warnings)) == (True, len(gates))


@pytest.mark.parametrize(
    ("losses", "promoted"),
    [
        pytest.param({1: 9, 2: 9, 3: 3.9}, False, id="a new week that spoils the old ones"),
        pytest.param({1: 1, 2: 1, 3: 4.2}, False, id="worse on the new week"),
        pytest.param({1: 3, 2: 3, 3: 4.01}, True, id="a hair worse"),
        pytest.param({1: 3, 2: 3, 3: (4.0, 4.1)}, True, id="worse within the scatter"),
        pytest.param({1: 3, 2: 3, 3: 4.05}, False, id="as much worse, steadily"),
        pytest.param({1: 3, 2: 3, 3: (3.0, 6.0)}, False, id="wild scatter is no excuse"),
        pytest.param({1: 2.9, 2: 3.0}, True, id="no new week, better folds"),
        pytest.param({1: 3.2, 2: 3.2}, False, id="no new week, worse folds"),
    ],
)
def test_a_challenger_may_be_worse_only_by_noise(losses, promoted):
    decision = judge(losses)

    assert decision.promoted == promoted
    assert Decision.from_json(decision.to_json()) == decision


def test_a_final_fit_that_is_worse_than_its_folds_is_not_served():
    assert missed(judge({1: 3, 2: 3, 3: 3.9}, served=3.2)) == ["served"]
    assert not judge({1: 3}, champion=None, served=np.nan).promoted


def test_a_better_loss_on_another_grid_does_not_promote():
    decision = judge({1: 1, 2: 1}, champion=replace(CHAMPION, support="a grid 52.5 m deep"), served=1)

    assert (decision.promoted, missed(decision)) == (False, ["champion"])
    assert "52.5 m" in decision.warnings[0]


def test_a_champion_that_cannot_be_scored_is_compared_on_its_folds():
    def broken(weeks):
        raise ArtifactError("altered")

    decision = judge({3: 3.05}, score_weeks=broken)

    assert decision.promoted
    assert "altered" in decision.gates[-1].detail
    assert decision.gates[-1].figures["champion_log_loss"] == 3
