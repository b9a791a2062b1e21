"""Brings the NFL tables of a format-1 warehouse, which knew no seasons, up to the present format."""

from ghost_platform.nfl import tables
from ghost_platform.nfl.features import POSITION_FEATURE, position_codes
from ghost_platform.providers.big_data_bowl.seasons import seasons_of, week_name, with_seasons
from ghost_platform.storage.warehouse import Warehouse

_WEEKLY = (tables.POSITIONS, tables.PLAY_SURFACES, tables.PLAY_VALUES, tables.CATCHES, tables.PLAYS)


def name_weeks_by_season(warehouse: Warehouse) -> None:
    """Week 3 becomes 2018-03. A part goes only once its successor is there, so a killed run loses nothing."""
    with warehouse.lock("nfl upgrade"):
        for week in filter(str.isdigit, warehouse.headers(tables.PLAYS)):
            season = seasons_of(warehouse.read(tables.PLAYS, [week], ["game_id"])["game_id"])[0]
            for table in _WEEKLY:
                if header := warehouse.header(table, week):
                    rows = with_seasons(warehouse.read(table, [week]))
                    if table is tables.CATCHES:
                        rows[POSITION_FEATURE] = position_codes(rows["position"])
                    warehouse.publish(table, week_name(season, int(week)), rows, header.key, header.notes)
                    warehouse.remove(table, week)
