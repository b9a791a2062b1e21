import pytest

from ghost_platform.api.nfl import read_catches
from ghost_platform.simulation.nfl.season import write_season
from ghost_platform.simulation.nfl.settings import NflSeasonSettings


@pytest.fixture(scope="session")
def season(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nfl")
    write_season(folder, NflSeasonSettings(weeks=5, teams=6, plays_per_game=400, tagged_frames_only=True))
    return folder


@pytest.fixture(scope="session")
def catches(season):
    return read_catches(season)
