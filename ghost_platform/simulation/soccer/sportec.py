"""Writes a simulated match as Sportec's three DFL XML files."""

from pathlib import Path

import numpy as np
import pandas as pd
from lxml import etree
from lxml.builder import E

from ghost_platform.providers.native.sportec import FIRST_FRAME_NUMBERS
from ghost_platform.providers.native.sportec_events import EVENT_TYPES, SECTIONS
from ghost_platform.simulation.soccer.match import SimulatedMatch

HALF_TIME_SECONDS = 900
SECTION_NAMES = {period: name for name, period in SECTIONS.items()}
POSITIONS = ("TW", "RV", "IVR", "IVL", "LV", "ORM", "DMR", "DML", "OLM", "STR", "STL")
PLAYER_FRAME = '<Frame N="%d" T="%s" X="%.2f" Y="%.2f" D="%.2f" S="%.2f" A="0.00" M="%d"/>\n'
BALL_FRAME = PLAYER_FRAME.replace("/>", ' Z="%.2f" BallPossession="%d" BallStatus="%d"/>')


def write_sportec(match: SimulatedMatch, folder: Path) -> None:
    """Write the match information, the events and the positions, under the DFL's file names."""
    ending = f"DFL-MAT-{match.info.match_id}.xml"
    for name, content in (
        ("DFL_02_01_matchinformation", [_information(match)]),
        ("DFL_03_02_events_raw", _events(match)),
    ):
        document = etree.ElementTree(E.PutDataRequest(*content))
        document.write(folder / f"{name}_{ending}", encoding="UTF-8", xml_declaration=True, pretty_print=True)
    _write_positions(match, folder / f"DFL_04_03_positions_raw_observed_{ending}")


def _timestamps(match: SimulatedMatch, period: int, seconds: np.ndarray) -> list[str]:
    elapsed = seconds + (period - 1) * (match.half_seconds + HALF_TIME_SECONDS)
    moments = pd.Timestamp(match.info.kickoff).to_datetime64() + np.round(elapsed * 1000).astype("m8[ms]")
    return [f"{moment}+00:00" for moment in np.datetime_as_string(moments, "ms")]


def _information(match: SimulatedMatch) -> etree._Element:
    info = match.info
    teams = []
    for (team, squad), role in zip(match.squads.items(), ("home", "guest"), strict=True):
        players = [
            E.Player(
                PersonId=player,
                ShirtNumber=str(shirt),
                **dict(zip(("FirstName", "LastName"), info.player_names[player].split(), strict=True)),
                Shortname=info.player_names[player],
                Starting="true",
                PlayingPosition=POSITIONS[shirt - 1],
            )
            for shirt, player in enumerate(squad, start=1)
        ]
        teams.append(
            E.Team(
                E.Players(*players), E.TrainerStaff(), TeamId=team, TeamName=info.team_names[team], Role=role
            )
        )
    half_ms = str(round(match.half_seconds * 1000))
    return E.MatchInformation(
        E.General(
            CompetitionName=info.competition,
            MatchDay=info.round,
            Season=info.season,
            KickoffTime=_timestamps(match, 1, np.zeros(1))[0],
            MatchId=info.match_id,
            HomeTeamId=info.home_team_id,
            HomeTeamName=info.team_names[str(info.home_team_id)],
            GuestTeamName=info.team_names[str(info.away_team_id)],
            GuestTeamId=info.away_team_id,
            Result="{}:{}".format(*match.score),
            Simulated="true",
        ),
        E.Environment(PitchX=f"{info.pitch_length:.2f}", PitchY=f"{info.pitch_width:.2f}"),
        E.Teams(*teams),
        E.OtherGameInformation(TotalTimeFirstHalf=half_ms, TotalTimeSecondHalf=half_ms),
    )


def _events(match: SimulatedMatch) -> list[etree._Element]:
    tags = {kind: tag for tag, kind in EVENT_TYPES.items()}
    left, right = list(match.squads)[:: 1 if match.home_starts_left else -1]
    timeline: list[tuple[str, etree._Element]] = []
    for period in (1, 2):
        section = SECTION_NAMES[period]
        opening = E.Play(E.Pass(), Team=list(match.squads)[period - 1], Evaluation="successful")
        actions = [(0.0, E.KickOff(opening, GameSection=section, TeamLeft=left, TeamRight=right))]
        for event in match.events[match.events.period_id == period].itertuples():
            who = {"Team": event.team_id, "Player": event.player_id}
            if event.type == "goal":
                actions[-1][1][0] = E.SuccessfulShot()
            elif event.type == "shot":
                actions.append((event.time_seconds, E.ShotAtGoal(E.OtherShot(), **who)))
            else:
                (awarded,) = _timestamps(match, period, np.array([event.time_seconds - 5]))
                delivery = E.Play(E.Pass(), Evaluation="successful", **who)
                restart = E(tags[event.type], delivery, Team=event.team_id, DecisionTimestamp=awarded)
                actions.append((event.time_seconds, restart))
        actions.append((match.half_seconds, E.FinalWhistle(GameSection=section)))
        seconds, elements = zip(*actions, strict=True)
        timeline += zip(_timestamps(match, period, np.array(seconds)), elements, strict=True)
        left, right = right, left
    return [
        E.Event(action, EventId=str(number), EventTime=moment, MatchId=match.info.match_id)
        for number, (moment, action) in enumerate(timeline, start=1)
    ]


def _write_positions(match: SimulatedMatch, path: Path) -> None:
    info, positions = match.info, match.centred_positions()
    objects = [(team, player) for team, squad in match.squads.items() for player in squad] + [("BALL", "0")]
    with path.open("w", encoding="utf-8") as file:
        file.write(
            '<?xml version="1.0" encoding="UTF-8" standalone="yes" ?>\n<PutDataRequest>\n<Positions>\n'
            f'<MetaData MatchId="{info.match_id}" Type="pitch-size">\n'
            f'<PitchSize X="{info.pitch_length:.2f}" Y="{info.pitch_width:.2f}" />\n</MetaData>\n'
        )
        for period, ball in match.ball.groupby("period_id"):
            seconds = ball.time_seconds.to_numpy()
            numbers = range(FIRST_FRAME_NUMBERS[period], FIRST_FRAME_NUMBERS[period] + len(ball))
            moments, minutes = _timestamps(match, period, seconds), seconds // 60 + 45 * period - 44
            for column, (team, player) in enumerate(objects):
                track = positions[ball.index, column]
                metres = np.hypot(*np.diff(track, axis=0, prepend=track[:1]).T)
                line, values = PLAYER_FRAME, [*track.T, 100 * metres, 3.6 * match.hz * metres, minutes]
                if team == "BALL":
                    line = BALL_FRAME
                    values += [ball.z, ball.possession_team_id.cat.codes + 1, ball.ball_state == "alive"]
                file.write(
                    f'<FrameSet GameSection="{SECTION_NAMES[period]}" MatchId="{info.match_id}" '
                    f'TeamId="{team}" PersonId="{player}">\n'
                )
                rows = zip(numbers, moments, *(column.tolist() for column in values), strict=True)
                file.write("".join(line % row for row in rows) + "</FrameSet>\n")
        file.write("</Positions>\n</PutDataRequest>\n")
