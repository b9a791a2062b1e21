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
    with connect(Warehouse.existing(warehouse)) as catalog:
        grades = catalog.sql(
            "select keeper_grades.*, kickoff from keeper_grades join matches using (game_id)"
        ).df()
    return grades[(grades["status"] == GRADED) & (situations(grades)["task"] == DEFENDING)]


def verdicts(grades: pd.DataFrame) -> pd.DataFrame:
    return summarise(grades).query("situation == @DEFENDING").set_index("player_id")


def is_clear(table: pd.DataFrame, measure: str) -> pd.Series:
    return (table[f"{measure}_low"] > 0) | (table[f"{measure}_high"] < 0)


def own_means(grades: pd.DataFrame, measure: str) -> pd.Series:
    """The mean of each keeper who has enough matches, net of his competition's."""
    values = grades[measure] - grades.groupby("competition", dropna=False)[measure].transform("mean")
    is_known = grades.groupby("player_id")["game_id"].nunique() >= FEWEST_LATER_MATCHES
    return values.groupby(grades["player_id"]).mean()[is_known]


def first_against_later(grades: pd.DataFrame) -> None:
    number = grades.groupby("player_id")["kickoff"].rank(method="dense")
    results = []
    for first in FIRST_MATCHES:
        early, later = (
            verdicts(grades[number <= first]).query("basis != 'too_little'"),
            grades[number > first],
        )
        for measure in OFFSETS:
            own, table = own_means(later, measure).align(early, join="inner", axis=0)
            plain = later.groupby("player_id")[measure].mean()[own.index] - table[f"{measure}_league"]
            held = [
                means.between(table[f"{measure}_low"], table[f"{measure}_high"]).mean()
                for means in (own, plain)
            ]
            clear = is_clear(table, measure)
            same_sign = np.sign(own[clear]) == np.sign(table.loc[clear, f"{measure}_habit"])
            results.append(
                [
                    measure,
                    first,
                    len(table),
                    *held,
                    is_clear(early, measure).sum(),
                    f"{same_sign.sum()} of {clear.sum()}",
                ]
            )
    headings = ["measure", "first matches", "keepers", "hold his later mean, net of his league's"]
    print_table([*headings, "net of `_league`", "clear, of all keepers", "keep their sign"], results)


def single_matches(grades: pd.DataFrame, matches: int) -> None:
    """Both keepers of a match are moved, and the match is summarised alone, as `ghost report` would."""
    chosen = grades["game_id"].drop_duplicates().sort_values().sample(frac=1, random_state=0)[:matches]
    results = []
    for game in chosen:
        own, others = grades[grades["game_id"] == game], grades[grades["game_id"] != game]
        table = verdicts(own.assign(**{measure: own[measure] + MOVED_M for measure in OFFSETS}))
        table = table[table["basis"] != "too_little"]
        for measure in OFFSETS:
            means = own_means(others, measure).reindex(table.index).dropna()
            held = means.between(*(table.loc[means.index, f"{measure}_{end}"] for end in ("low", "high")))
            results.append([measure, len(table), is_clear(table, measure).sum(), len(held), held.sum()])
    totals = (
        pd.DataFrame(results, columns=["measure", "keepers", "clear", "known", "held"])
        .groupby("measure")
        .sum()
    )
    print_table(
        [
            f"{len(chosen)} matches alone, moved by {MOVED_M} m",
            "keepers",
            "clear",
            "hold his mean in the others",
        ],
        [[row.Index, row.keepers, row.clear, row.held / max(row.known, 1)] for row in totals.itertuples()],
    )


@click.command()
@click.argument("warehouse", type=click.Path(exists=True, path_type=Path))
@click.option("--matches", default=100, help="How many matches are summarised alone.")
def main(warehouse: Path, matches: int) -> None:
    grades = defending_grades(warehouse)
    first_against_later(grades)
    single_matches(grades, matches)


if __name__ == "__main__":
    main()
