"""Keepers' habits, and who resembles whom."""

from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

import pandas as pd

from ghost_platform.api.model import resolve_model
from ghost_platform.errors import InputError
from ghost_platform.goalkeeper.grading import summaries
from ghost_platform.goalkeeper.grading.grades import OFFSETS
from ghost_platform.goalkeeper.grading.similarity import profile_distances
from ghost_platform.goalkeeper.grading.situations import DEFENDING
from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.storage.warehouse import Warehouse
from ghost_platform.tracking.columns import as_table
from ghost_platform.tracking.identity import plain_name

_LABELS = ["player_name", "team_name", "competition"]
_APPEARANCES = """
    select player_id, name as player_name, competition,
        case team_id when home_team_id then home_team when away_team_id then away_team end as team_name
    from (select distinct game_id, team_id, player_id from keeper_grades)
    join matches using (game_id) left join players using (game_id, player_id)
    order by kickoff, game_id
"""


def summarise(
    grades: pd.DataFrame,
    by: str | Sequence[str] = "player_id",
    *,
    model: KeeperModel | str | Path = "bundled",
    warehouse: Path | None = None,
) -> pd.DataFrame:
    """Each keeper's mean offsets in each situation, and the habit behind them with its 90% interval.

    A habit is a difference from the other keepers of his feed and competition, so pass them all and filter
    the result. `model` says how much keepers, matches and days differ, where the grades are too few to.
    """
    components = resolve_model(model, warehouse).metadata.get(summaries.COMPONENTS_KEY)
    return summaries.summarise(grades, by, components)


def similar_keepers(
    keeper: str | int, grades: pd.DataFrame | None = None, *, warehouse: str | Path | None = None
) -> pd.DataFrame:
    """The keeper himself, then every other in order of how much like him he positions.

    Args:
        keeper: An id, a name, or enough of a name to tell him from the others.
        grades: The scores of many matches; by default the season in the warehouse.

    Returns:
        Each keeper's id, name, latest team and competition, his `matches` and habits when defending, and
        his `distance`: 0 is the same, and two keepers taken at random are about 1.4 apart.
    """
    table, appearances = (
        _stored_season(warehouse) if grades is None else (summarise(grades), as_table(grades, "grades"))
    )
    keepers = appearances.reindex(columns=["player_id", *_LABELS]).groupby("player_id").last().astype("str")
    keepers["player_name"] = keepers["player_name"].fillna(keepers.index.to_series())
    player, distances = _find_keeper(str(keeper), keepers["player_name"]), profile_distances(table)
    if player not in distances.index or distances.loc[player].isna().all():
        raise InputError(
            f"There is too little graded play to compare {keepers['player_name'][player]} with anyone."
        )
    defending = table[table["situation"] == DEFENDING].set_index("player_id")
    found = keepers.join(defending[["matches", *(f"{name}_habit" for name in OFFSETS)]])
    found["distance"] = distances.loc[player].mask(distances.columns == player, 0)
    return found.dropna(subset="distance").sort_values("distance", kind="stable").reset_index()


def _stored_season(root: str | Path | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    from ghost_platform.storage.catalog import connect

    warehouse = Warehouse.existing(root)
    with connect(warehouse) as catalog:
        tables = set(catalog.sql("show tables").df()["name"])
        table = catalog.sql("from keeper_summaries").df() if "keeper_summaries" in tables else pd.DataFrame()
        if f"{OFFSETS[0]}_habit" not in table:
            raise InputError(
                f"{warehouse.root} holds no keepers' habits yet. `ghost run DATA_DIR` finds them."
            )
        return table, catalog.sql(_APPEARANCES).df()


def _find_keeper(wanted: str, names: pd.Series) -> str:
    if wanted in names.index:
        return wanted
    plain, words = names.map(plain_name), plain_name(wanted)
    holds_all = plain.map(lambda name: set(words.split()) <= set(name.split()))
    found = names[plain == words] if (plain == words).any() else names[holds_all.astype(bool)]
    if len(found) == 1:
        return found.index[0]
    if found.empty:
        near = names[[bool(get_close_matches(words, [name, *name.split()], cutoff=0.75)) for name in plain]]
        raise InputError(
            f"No keeper is called {wanted!r}." + (f" Did you mean {_listed(near)}?" if len(near) else "")
        )
    raise InputError(f"{len(found)} keepers match {wanted!r}. Give an id: {_listed(found)}.")


def _listed(names: pd.Series) -> str:
    return ", ".join(f"{name} ({player})" for player, name in names.head(8).items())
