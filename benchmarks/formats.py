"""Simulated matches in the formats that the simulator itself does not write."""

import json
from collections.abc import Iterator
from pathlib import Path

from ghost_platform.simulation.soccer import simulate_match

HZ, SIDES = 25, ("home", "away")


def _frames(minutes: float) -> Iterator[tuple[int, int, float, list, list]]:
    """Each frame's number, period and time, then its ball, and each player's side, shirt, x and y."""
    match = simulate_match(minutes=minutes, hz=HZ)
    for ball, points in zip(match.ball.itertuples(), match.centred_positions().astype(float), strict=True):
        *players, spot = points.round(2).tolist()
        people = [(place // 11, place % 11 + 1, x, y) for place, (x, y) in enumerate(players)]
        number = 200_000 * ball.period_id + round(HZ * ball.time_seconds)
        yield number, ball.period_id, ball.time_seconds, spot, people


def _metadata(root: str, last_frames: dict[int, int]) -> str:
    periods = "".join(
        f'<period iId="{period}" iStartFrame="{200_000 * period}" iEndFrame="{last}"/>'
        for period, last in last_frames.items()
    )
    facts = f'iId="1" dtDate="2024-08-10 15:00:00" iFrameRateFps="{HZ}"'
    sizes = " ".join(
        f'f{area}{axis}SizeMeters="{metres}"'
        for area in ("Pitch", "TrackingArea")
        for axis, metres in (("X", 105), ("Y", 68))
    )
    return f'<{root} sVersion="1.0"><match {facts} {sizes}>{periods}</match></{root}>'


def tracab(folder: Path, minutes: float) -> Path:
    folder.mkdir()
    last_frames = {}
    with (folder / "raw.dat").open("w") as file:
        for number, period, _, (x, y), people in _frames(minutes):
            targets = (f"{1 - s},{11 * s + n},{n},{100 * x:.0f},{100 * y:.0f},1.25;" for s, n, x, y in people)
            file.write(f"{number}:{''.join(targets)}:{100 * x:.0f},{100 * y:.0f},0,1.25,H,Alive;:\n")
            last_frames[period] = number
    (folder / "meta.xml").write_text(_metadata("TracabMetaData", last_frames))
    return folder


def second_spectrum(folder: Path, minutes: float) -> Path:
    folder.mkdir()
    last_frames = {}
    with (folder / "raw.jsonl").open("w") as file:
        for number, period, time, ball, people in _frames(minutes):
            frame = {"period": period, "frameIdx": number, "gameClock": time, "wallClock": 40 * number}
            for side, name in enumerate(SIDES):
                frame[f"{name}Players"] = [
                    {"playerId": f"{name}{shirt}x", "number": shirt, "xyz": [x, y, 0], "speed": 1.25}
                    for own, shirt, x, y in people
                    if own == side
                ]
            frame |= {"ball": {"xyz": [*ball, 0], "speed": 1.25}, "live": True, "lastTouch": "home"}
            file.write(json.dumps(frame) + "\n")
            last_frames[period] = number
    squad = [{"number": n, "name": f"Player {n}", "position": "GK" if n == 1 else "CM"} for n in range(1, 12)]
    facts = {"ssiId": "1", "venueId": "1", "description": "Home - Away : 2024-8-10", "startTime": 0}
    facts |= {"year": 2024, "month": 8, "day": 10, "pitchLength": 105, "pitchWidth": 68, "fps": HZ}
    facts["periods"] = [
        {"number": period, "startFrameIdx": 200_000 * period, "endFrameIdx": last, "homeAttPositive": True}
        | {"startFrameClock": 0, "endFrameClock": 0}
        for period, last in last_frames.items()
    ]
    for side in SIDES:
        ids = [dict.fromkeys(("ssiId", "optaId", "optaUuid"), f"{side}{p['number']}x") for p in squad]
        facts[f"{side}Players"] = [player | own for player, own in zip(squad, ids, strict=True)]
        facts |= {f"{side}{name}": f"{side}x" for name in ("SsiId", "OptaId", "OptaUuid")} | {
            f"{side}Score": 0
        }
    (folder / "meta.json").write_text(json.dumps(facts))
    return folder
