"""Reads a week down to the three moments of each play."""

from dataclasses import dataclass

import duckdb
import pandas as pd

from ghost_platform.errors import InputError
from ghost_platform.providers.big_data_bowl.editions import WeekFiles
from ghost_platform.providers.big_data_bowl.tables import load_week

_TAGS = """
CREATE TABLE tags AS
WITH events AS (SELECT DISTINCT gameId, playId, frameId, event FROM tracking WHERE event <> 'None'),
passes AS (
    SELECT gameId, playId,
        min(frameId) FILTER (event = 'pass_forward') AS release_frame,
        coalesce(
            min(frameId) FILTER (event = 'pass_outcome_caught'), min(frameId) FILTER (event = 'pass_arrived')
        ) AS catch_frame
    FROM events GROUP BY ALL
)
SELECT gameId, playId, release_frame, catch_frame,
    -- His run also ends when he gives up the ball. After a lateral that no frame shows, the end is unknown.
    CASE WHEN bool_or(frameId > catch_frame AND event LIKE '%lateral')
        OR NOT bool_or(regexp_matches(coalesce(playDescription, ''), ' pass .*lateral to ', 'i'))
    THEN min(frameId) FILTER (frameId > catch_frame AND regexp_matches(
        event, '^(tackle|out_of_bounds|safety|qb_slide|handoff|fumble.*|.*lateral|.*touchdown)$'
    )) END AS end_frame
FROM passes JOIN events USING (gameId, playId) JOIN plays USING (gameId, playId) GROUP BY ALL
"""

_PLAYS = r"""
WITH clocked AS (
    -- Where gameClock is empty, the description usually starts with the time: "(14:52)" or "(:35)".
    SELECT *, regexp_extract(coalesce(gameClock, playDescription), '^\(?(\d*):(\d\d)', ['m', 's']) AS clock,
        ('0' || clock['m'])::INT * 60 + nullif(clock['s'], '')::INT AS quarter_seconds
    FROM plays
),
targets AS (SELECT gameId, playId, min(targetNflId) AS target_id FROM targetedReceiver GROUP BY ALL)
SELECT gameId AS game_id, playId AS play_id, week, coalesce(playDescription, '') AS description,
    possessionTeam AS offense,
    CASE possessionTeam WHEN homeTeamAbbr THEN visitorTeamAbbr WHEN visitorTeamAbbr THEN homeTeamAbbr END
        AS defense,
    down::DOUBLE AS down, yardsToGo::DOUBLE AS yards_to_go,
    CASE WHEN yardlineNumber = 50 OR yardlineSide = defense THEN yardlineNumber
        WHEN yardlineSide = offense THEN 100 - yardlineNumber END::DOUBLE AS yards_to_goal,
    coalesce(
        last_value(quarter_seconds IGNORE NULLS) OVER (PARTITION BY gameId, quarter ORDER BY playId), 900
    ) + 900 * (quarter IN (1, 3))::DOUBLE AS half_seconds,
    coalesce(passResult = 'C', false) AS completed, penaltyCodes IS NOT NULL AS penalty, epa,
    target_id::DOUBLE AS target_id,
    (gameId, playId) IN (SELECT DISTINCT (gameId, playId) FROM tracking) AS tracked,
    release_frame::DOUBLE AS release_frame, catch_frame::DOUBLE AS catch_frame, end_frame::DOUBLE AS end_frame
FROM clocked JOIN games USING (gameId) LEFT JOIN tags USING (gameId, playId)
    LEFT JOIN targets USING (gameId, playId)
WHERE week = $week ORDER BY game_id, play_id
"""

_MOMENTS = """
WITH moments AS (
    UNPIVOT tags ON release_frame AS 'release', catch_frame AS 'catch', end_frame AS 'end'
    INTO NAME moment VALUE frameId
),
roster AS (SELECT nflId, min(displayName) AS name, min(position) AS position FROM players GROUP BY ALL)
SELECT gameId AS game_id, playId AS play_id, moment,
    CASE WHEN team = 'football' THEN 'ball'
        WHEN (team = 'home') = (possessionTeam = homeTeamAbbr) THEN 'offense' ELSE 'defense' END AS side,
    coalesce(nflId, 0) AS player_id, coalesce(roster.name, displayName, nflId::VARCHAR, '') AS name,
    coalesce(roster.position, tracking.position, '') AS position,
    playDirection = 'left' AS leftward, x, y, s, o, dir
FROM tracking JOIN moments USING (gameId, playId, frameId) JOIN plays USING (gameId, playId)
    JOIN games USING (gameId) LEFT JOIN roster USING (nflId)
WHERE isfinite(x) AND isfinite(y) AND (nflId IS NOT NULL OR team = 'football')
QUALIFY row_number() OVER (PARTITION BY gameId, playId, moment, player_id ORDER BY time, x, y, s, o, dir) = 1
ORDER BY game_id, play_id, moment, player_id
"""


@dataclass(frozen=True)
class Week:
    plays: pd.DataFrame  # every play of the week: its game state and the frames of its tags
    moments: pd.DataFrame  # each player and the ball, once at a play's release, catch and end
    simulated: bool


def read_week(week: WeekFiles) -> Week:
    """Read one week, or raise an InputError that names the file and its fault."""
    with duckdb.connect() as database:
        database.execute("SET enable_progress_bar = false")
        load_week(database, week)
        database.execute(_TAGS)
        plays = database.execute(_PLAYS, {"week": week.week}).df()
        if not plays["tracked"].any():
            raise InputError(f"{week.tracking} tracks none of the plays in {week.tables['plays']}.")
        return Week(plays, database.execute(_MOMENTS).df(), week.marker is not None)
