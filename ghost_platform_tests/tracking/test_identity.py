from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ghost_platform.providers.loading import load_match
from ghost_platform.simulation.soccer import simulate_season
from ghost_platform.tracking.identity import is_same_name, play_of, same_plays


@pytest.fixture(scope="module")
def matches():
    return [match.to_match() for match in simulate_season(weeks=3, matches_per_week=2, minutes=6, hz=2)]


@given(st.integers(0, 5), st.booleans(), st.floats(0.9, 1.1), st.floats(0, 1), st.floats(0, 1.5))
def test_another_export_of_a_match_is_that_match_and_no_other(matches, which, turned, scale, noise_m, late_s):
    frames = matches[which].frames
    noise = np.random.default_rng(0).normal(0, noise_m, len(frames))
    x = 52.5 + (frames.x - 52.5) * (-scale if turned else scale) + noise
    export = replace(matches[which], frames=frames.assign(x=x, time_seconds=frames.time_seconds + late_s))
    assert same_plays(play_of(export), {n: play_of(match) for n, match in enumerate(matches)}) == [which]


def test_no_real_match_is_taken_for_another(shared_data):
    plays = {
        path.name: play_of(load_match(path)) for path in [*shared_data.glob("aleague/*"), shared_data / "dfl"]
    }
    assert all(same_plays(play, plays) == [name] for name, play in plays.items())


def test_names_match_whatever_their_case_accents_and_order():
    assert is_same_name("Képer, Öne", "one KEPER")
    assert not is_same_name("Keeper 01", "Keeper 02")
    assert not is_same_name("", "")
