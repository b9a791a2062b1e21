"""`ghost report`: one self-contained page for a match or a season."""

import re
from pathlib import Path

import click

from ghost_platform.cli.options import warehouse_option
from ghost_platform.cli.score import goal_model_option, model_option, name_default_model


def _video_offsets(
    context: click.Context, option: click.Parameter, texts: tuple[str, ...]
) -> dict[int, float]:
    offsets: dict[int, float] = {}
    for text in texts:
        if not (found := re.fullmatch(r"(?:(\d+)=)?(-?)((?:\d+:){0,2}\d+(?:\.\d+)?)", text)):
            raise click.BadParameter(f"{text!r} is not such as 2=48:30 or 1=12.5.")
        period = int(found[1] or max(offsets, default=0) + 1)
        if period in offsets:
            raise click.BadParameter(f"period {period} is given twice.")
        seconds = sum(float(part) * 60**place for place, part in enumerate(reversed(found[3].split(":"))))
        offsets[period] = -seconds if found[2] else seconds
    return offsets


@click.command()
@click.argument("match_dir", required=False, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--out",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="An .html page, or for a match an .xml list of Sportscode clips.",
)
@model_option
@goal_model_option
@click.option(
    "--video-offset",
    multiple=True,
    callback=_video_offsets,
    metavar="[PERIOD=]TIME",
    help="For clips: when a period kicks off in the video, such as 2=48:30. Repeat it for each period.",
)
@click.option("--nfl", is_flag=True, help="The NFL season, where the warehouse holds both sports.")
@warehouse_option
def report(
    match_dir: Path | None,
    out: Path,
    model: str | None,
    goal_model: str | None,
    video_offset: dict[int, float],
    nfl: bool,
    warehouse: Path,
) -> None:
    """Write a page of each keeper's shots, habits and replays.

    It covers the match in MATCH_DIR, or without one the season in the warehouse.
    """
    if match_dir and nfl:
        raise click.UsageError("--nfl reports on the season in the warehouse; leave out MATCH_DIR.")
    if (model or goal_model) and not match_dir:
        raise click.UsageError(
            "--model needs a MATCH_DIR, as does --goal-model: a season is graded by `ghost run`."
        )
    if (video_offset or out.suffix.lower() == ".xml") and not match_dir:
        raise click.UsageError("Clips for video need a MATCH_DIR, since a video holds one match.")
    from ghost_platform.api.pages import match_report, season_report
    from ghost_platform.storage.warehouse import Warehouse

    if match_dir:
        match_report(
            match_dir,
            out,
            model or "bundled",
            goal_model=goal_model,
            video_offsets=video_offset,
            warehouse=warehouse,
        )
        name_default_model(model)
    else:
        store = Warehouse.existing(warehouse)
        season_report(store, out, nfl=nfl)
        if store.simulated:
            click.echo(f"Simulated data, in {store.root}", err=True)
    click.echo(f"Wrote {out}")
