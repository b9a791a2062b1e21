import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghost_platform.errors import InputError
from ghost_platform.evaluation.folds import make_folds


@given(st.lists(st.integers(1, 38), min_size=2).filter(lambda w: len(set(w)) > 1), st.integers(2, 40))
def test_every_row_is_held_out_once_and_with_its_whole_week(weeks, cap):
    rows = pd.DataFrame({"week": weeks})

    folds = make_folds(rows, cap, by=["week"])

    assert len({fold.name for fold in folds}) == min(cap, len(set(weeks)))
    assert (sum(fold.holds_out(rows) for fold in folds) == 1).all()
    for fold in folds:
        held = fold.holds_out(rows)
        assert set(rows.week[held]).isdisjoint(rows.week[~held])
        assert fold.note == ""


def test_one_week_falls_back_on_matches_and_says_so():
    folds = make_folds(pd.DataFrame({"match_week": "2024-W48", "game_id": ["../a", ".. a"]}))

    assert [fold.held_out for fold in folds] == [(".. a",), ("../a",)]
    assert "only one week" in folds[0].note
    assert len({fold.name for fold in folds if fold.name.isidentifier()}) == 2


def test_nothing_to_hold_out_is_an_error():
    rows = pd.DataFrame({"match_week": ["2024-W48"], "game_id": ["a"]})
    with pytest.raises(InputError, match="Add another match"):
        make_folds(rows)
    with pytest.raises(InputError, match="at least 2"):
        make_folds(rows, max_folds=1)
