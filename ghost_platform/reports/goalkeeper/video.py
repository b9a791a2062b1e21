"""A match's shots and episodes as a Sportscode XML timeline, for finding them on video."""

import math
import re
from collections.abc import Mapping
from pathlib import Path

from ghost_platform.errors import InputError
from ghost_platform.reports.goalkeeper.findings import Findings
from ghost_platform.reports.goalkeeper.moments import SHOT, moments
from ghost_platform.reports.goalkeeper.wording import SITUATION_WORDS, period_name

AFTERMATH_S = 3.0
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def kick_offs(lengths: Mapping[int, float], offsets: Mapping[int, float]) -> dict[int, float]:
    """The second of the video at which each period starts: as given, or else as the one before it ends."""
    if strangers := set(offsets) - set(lengths):
        raise InputError(
            f"There is a video offset for period {min(strangers)}, but the match has {sorted(lengths)}."
        )
    if not all(map(math.isfinite, offsets.values())):
        raise InputError(f"A video offset must be a number of seconds, got {dict(offsets)}.")
    starts, following = {}, 0.0
    for period in sorted(lengths):
        starts[period] = offsets.get(period, following)
        following = starts[period] + lengths[period]
    return starts


def write_video_clips(out: Path, findings: Findings, starts: Mapping[int, float]) -> None:
    """One instance for each moment that the video holds, on a row for its keeper and kind."""
    from lxml import etree
    from lxml.builder import E

    clips = sorted(
        (starts[moment.period_id], moment.lead_in, number, moment)
        for number, moment in enumerate(moments(findings))
    )
    instances = E.ALL_INSTANCES()
    for kick_off, lead_in, _, moment in clips:
        if kick_off + moment.end < 0:
            continue
        kind = "shots faced" if moment.kind == SHOT else SITUATION_WORDS[moment.kind]
        labels = {
            "Rank": str(moment.rank),
            "Clock": f"{moment.clock}, {period_name(moment.period_id)}",
            "Situation": moment.situation,
            "Verdict": moment.figure,
            "Position": moment.finding,
        }
        instances.append(
            E.instance(
                E.ID(str(len(instances) + 1)),
                E.start(f"{max(kick_off + lead_in, 0):.2f}"),
                E.end(f"{kick_off + moment.end + AFTERMATH_S:.2f}"),
                E.code(_NOT_IN_XML.sub(" ", f"{findings.player_name(moment.player_id)}: {kind}")),
                *(E.label(E.group(group), E.text(text)) for group, text in labels.items()),
            )
        )
    out.write_bytes(
        etree.tostring(E.file(instances), encoding="utf-8", xml_declaration=True, pretty_print=True)
    )
