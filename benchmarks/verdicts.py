"""Whether verdicts from a keeper's first matches hold in his later ones, on a warehouse of whole seasons."""

from pathlib import Path

import click
import numpy as np
import pandas as pd

from benchmarks.timing import print_table
from ghost_platform import summarise
from ghost_platform.goalkeeper.grading.grades import GRADED, OFFSETS
from ghost_platform.goalkeeper.grading.situations import DEFENDING, situations
from ghost_platform.storage.catalog import connect
from ghost_platform.storage.warehouse import Warehouse

FIRST_MATCHES = (1, 3, 10)
FEWEST_LATER_MATCHES = 10
MOVED_M = 0.7


def defending_grades(warehouse: Path) -> pd.DataFrame:
    query = """
        select grades.*, matches.kickoff, matches.competition as named_competition
        from keeper_grades as grades join matches using (game_id)
    """
    with connect(Warehouse.existing(warehouse)) as catalog:
        grades = catalog.sql(query).df()
    grades["competition"] = grades.pop("named_competition")
    return grades[(grades["status"] == GRADED) & (situations(grades)["task"] == DEFENDING)]


def verdicts(grades: pd.DataFrame) -> pd.DataFrame:
    return summarise(grades).query("situation == @DEFENDING").set_index("player_id")


def is_clear(table: pd.DataFrame, measure: str) -> pd.Series:
    return (table[f"{measure}_low"] > 0) | (table[f"{measure}_high"] < 0)


def first_against_later(grades: pd.DataFrame) -> None:
    number = grades.groupby("player_id")["kickoff"].rank(method="dense")
    results = []
    for first in FIRST_MATCHES:
        early, later = verdicts(grades[number <= first]), grades[number > first]
        enough = later.groupby("player_id")["game_id"].nunique() >= FEWEST_LATER_MATCHES
        early = early[early["basis"] != "too_little"].reindex(enough.index[enough]).dropna(subset="basis")
        for measure in OFFSETS:
            own = later[measure] - later.groupby("competition")[measure].transform("mean")
            own, raw = (
                values.groupby(later["player_id"]).mean()[early.index] for values in (own, later[measure])
            )
            low, high, clear = early[f"{measure}_low"], early[f"{measure}_high"], is_clear(early, measure)
            same_sign = np.sign(own[clear]) == np.sign(early.loc[clear, f"{measure}_habit"])
            held = [means.between(low, high).mean() for means in (own, raw)]
            results.append([measure, first, len(early), *held, clear.sum(), same_sign.sum()])
    headings = ["measure", "first matches", "keepers", "hold his later mean, net of his league's"]
    print_table([*headings, "and as it is", "clear", "keep their sign"], results)


def move_matches(grades: pd.DataFrame, matches: int) -> None:
    """Both keepers of a match are moved, and the match is summarised alone, as `ghost report` would."""
    chosen = grades["game_id"].drop_duplicates().sort_values().sample(frac=1, random_state=0)[:matches]
    moved = grades.assign(**{measure: grades[measure] + MOVED_M for measure in OFFSETS})
    tables = pd.concat(verdicts(moved[moved["game_id"] == game]) for game in chosen)
    clear = sum(is_clear(tables, measure).sum() for measure in OFFSETS)
    print_table(["matches moved by 0.7 m", "keepers", "clear verdicts"], [[len(chosen), len(tables), clear]])


@click.command()
@click.argument("warehouse", type=click.Path(exists=True, path_type=Path))
@click.option("--moved-matches", default=30)
def main(warehouse: Path, moved_matches: int) -> None:
    grades = defending_grades(warehouse)
    first_against_later(grades)
    move_matches(grades, moved_matches)


if __name__ == "__main__":
    main()
