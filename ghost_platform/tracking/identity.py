"""Telling whether two matches are one by their play, and whether two ids are one person."""

import re
import unicodedata
from collections.abc import Mapping
from functools import cache

import numpy as np

from ghost_platform.tracking.match import Match, MatchInfo

SPELL_S, SPELLS_PER_PERIOD, PERIODS = 10, 330, 2
_UNKNOWN = 255
# Two matches' paths are unrelated. Another export or another provider of one match differs by a few metres.
SAME_CORRELATION, FEWEST_SPELLS, FEWEST_EQUAL_SPELLS = 0.9, 12, 3


def play_of(match: Match) -> str:
    """The ball's mean distance from the pitch's two centre lines, every few seconds, in hexadecimal.

    It survives a change of ids, date, format, rate, units and direction of play.
    """
    info, frames = match.info, match.frames
    is_ball = frames["is_ball"].to_numpy()
    period, time, x, y = (
        frames[name].to_numpy()[is_ball] for name in ("period_id", "time_seconds", "x", "y")
    )
    spell = (time // SPELL_S).astype(int)
    kept = (period >= 1) & (period <= PERIODS) & (spell >= 0) & (spell < SPELLS_PER_PERIOD)
    spell, size = ((period.astype(int) - 1) * SPELLS_PER_PERIOD + spell)[kept], PERIODS * SPELLS_PER_PERIOD
    counts = np.bincount(spell, minlength=size)
    sums = [
        np.bincount(spell, abs(v[kept] / span - 0.5), size)
        for v, span in ((x, info.pitch_length), (y, info.pitch_width))
    ]
    means = (400 * np.array(sums) / np.maximum(counts, 1)).clip(max=_UNKNOWN - 1)
    return np.where(counts > 0, means, _UNKNOWN).astype(np.uint8).tobytes().hex()


def same_plays(play: str, others: Mapping[str, str]) -> list[str]:
    """The keys of those `others` that are the same match as `play`."""
    keys = [key for key, other in others.items() if other]
    if not keys:
        return []
    own = _path(play)
    seen = np.flatnonzero(own[0] != _UNKNOWN)
    paths = np.array([_path(others[key]) for key in keys])
    shared = paths[:, :1, seen] != _UNKNOWN
    count, fewer = shared.sum(axis=(1, 2)), np.minimum(len(seen), (paths[:, 0] != _UNKNOWN).sum(axis=1))
    # Feeds of snapshots see different moments of different matches, so few share half of theirs.
    rivals = np.flatnonzero((2 * count >= fewer) & (count >= FEWEST_EQUAL_SPELLS))
    same = []
    for row in rivals:
        ours, theirs = own[:, seen[shared[row, 0]]], paths[row][:, seen[shared[row, 0]]]
        with np.errstate(invalid="ignore"):
            is_alike = count[row] >= FEWEST_SPELLS and all(
                np.corrcoef(a, b)[0, 1] >= SAME_CORRELATION for a, b in zip(ours, theirs, strict=True)
            )
        if is_alike or (np.ptp(ours) > 0 and np.array_equal(ours, theirs)):
            same.append(keys[row])
    return same


def scope_of(info: MatchInfo) -> str:
    """Where an id is sure to mean one person: one feed's matches of one competition."""
    return ", ".join(filter(None, (info.feed, info.competition)))


def plain_name(name: str) -> str:
    """Without case, accents or punctuation, so that `cech` finds Čech."""
    letters = "".join(sign for sign in unicodedata.normalize("NFKD", name) if not unicodedata.combining(sign))
    return " ".join(re.findall(r"\w+", letters.casefold()))


def is_same_name(first: str, second: str) -> bool:
    """In any order of words. An unknown name is no one's."""
    words = sorted(plain_name(first).split())
    return bool(words) and words == sorted(plain_name(second).split())


@cache
def _path(play: str) -> np.ndarray:
    return np.frombuffer(bytes.fromhex(play), np.uint8).reshape(2, -1)
