import pandas as pd
import pytest

from ghost_platform.api.nfl import read_catches
from ghost_platform.errors import InputError
from ghost_platform.providers.big_data_bowl import tables
from ghost_platform.providers.big_data_bowl.editions import find_weeks
from ghost_platform.providers.big_data_bowl.seasons import seasons_of
from ghost_platform.simulation.nfl.season import write_season
from ghost_platform.simulation.nfl.settings import NflSeasonSettings


def simulate(folder, **changes):
    write_season(folder, NflSeasonSettings(**{"weeks": 2, "teams": 2, "plays_per_game": 30} | changes))
    return folder


def test_both_layouts_give_the_same_catches(tmp_path):
    old, new = (read_catches(simulate(tmp_path / edition, edition=edition)) for edition in ("2021", "2025"))
    assert len(old) > 20
    pd.testing.assert_frame_equal(old, new)


def test_a_file_read_in_pieces_gives_the_same_catches_and_line_numbers(tmp_path, monkeypatch):
    whole = read_catches(simulate(tmp_path, weeks=1, edition="2025"))
    path = tmp_path / "tracking_week_1.csv"
    rows = pd.read_csv(path)
    rows.assign(event=rows["event"].where(rows["club"] == "football")).to_csv(path, index=False)
    monkeypatch.setattr(tables, "PIECE_BYTES", 400_000)
    assert path.stat().st_size > 10 * tables.PIECE_BYTES
    pd.testing.assert_frame_equal(read_catches(tmp_path), whole)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match=f"line {len(rows) + 1} has"):
        read_catches(tmp_path)


@pytest.mark.parametrize(
    ("year", "files"),
    [
        (2022, {"tracking2019.csv": ""}),
        (2023, {"week1.csv": "", "games.csv": "", "plays.csv": "gameId,playId,pff_passCoverage"}),
        (2024, {"tracking_week_1.csv": "", "games.csv": "", "plays.csv": "gameId,playId,ballCarrierId"}),
        (2026, {"train/input_2023_w01.csv": ""}),
    ],
)
def test_an_edition_with_no_whole_catch_names_those_that_work(tmp_path, year, files):
    (tmp_path / "train").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"Bowl {year}.*no whole catch.*2021.*2025"):
        find_weeks(tmp_path)


def test_a_folder_of_seasons_gives_each_its_own_weeks(tmp_path):
    for name, season in (("a", 2018), ("b", 2022)):
        simulate(tmp_path / name, season=season, tagged_frames_only=True)
    assert list(find_weeks(tmp_path)) == ["2018-01", "2018-02", "2022-01", "2022-02"]
    simulate(tmp_path / "c", season=2022, tagged_frames_only=True)
    with pytest.raises(InputError, match="are both week 2022-01"):
        find_weeks(tmp_path)


def test_a_game_in_january_is_of_the_season_before():
    assert seasons_of([2022090800, 2023010815]).tolist() == [2022, 2022]
