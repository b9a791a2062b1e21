"""`ghost inspect`: what is in a match's files, before anything is trained on them."""

import math
import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ghost_platform.cli.options import warehouse_option
from ghost_platform.cli.selection import selection_options

if TYPE_CHECKING:
    from rich.console import Console

    from ghost_platform.tracking.match import Match


@click.command()
@click.argument("path", type=click.Path(path_type=Path))
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the pictures.  [default: WAREHOUSE/inspect]",
)
@selection_options
@warehouse_option
def inspect(
    path: Path, out: Path | None, competition: tuple[str, ...], season: tuple[str, ...], warehouse: Path
) -> None:
    """Show the data quality of each match in PATH, and draw which end each team defends.

    PATH is a match's folder or file, or a folder of matches, in any provider's format.
    """
    from rich.console import Console

    from ghost_platform.errors import InputError
    from ghost_platform.providers.discovery import require_matches
    from ghost_platform.reports.orientation import plot_orientation

    console = Console(markup=False, highlight=False, emoji=False)
    out = out or warehouse / "inspect"
    sources, failures = require_matches(path, competition, season), []
    for source in sources:
        try:
            with console.status("Reading"):
                match = source.load()
        except InputError as error:
            failures.append(str(error))
            continue
        _show(console, match)
        out.mkdir(parents=True, exist_ok=True)
        picture = out / (re.sub(r"[^\w-]+", "_", source.name)[-150:] + "-orientation.png")
        plot_orientation(match).savefig(picture, dpi=110)
        console.print(f"Check the ends in {picture}\n", soft_wrap=True)
    if failures:
        count = [f"{len(failures)} of {len(sources)} matches cannot be read:"] * (len(sources) > 1)
        raise InputError("\n".join(count + failures))


def _show(console: Console, match: Match) -> None:
    from rich import box
    from rich.table import Table

    from ghost_platform.tracking.quality import quality_table
    from ghost_platform.tracking.weeks import match_week

    info = match.info
    title = f"Match {info.match_id}: {match.fixture}{' (simulated)' * info.simulated}"
    when = f"{info.kickoff:%Y-%m-%d}, week {match_week(info.kickoff)}" if info.kickoff else None
    console.print("".join(filter(str.isprintable, title)), style="bold")
    console.print(
        f"{info.provider}; {info.pitch_length:g} x {info.pitch_width:g} m; "
        + (when or 'no date: `ghost run` needs a "kickoff" in a match.json beside it')
    )
    table = Table("topic", box=box.SIMPLE_HEAD, pad_edge=False)
    table.add_column("measure", no_wrap=True)
    table.add_column("value", justify="right", no_wrap=True)
    table.add_column("")
    for topic, rows in quality_table(match).query("topic != 'notes'").groupby("topic", sort=False):
        for place, row in enumerate(rows.itertuples()):
            table.add_row("" if place else topic, row.measure, _value(row.measure, row.value), row.detail)
    console.print(table)
    for note in match.notes:
        console.print("Note: " + "".join(filter(str.isprintable, note)), style="yellow")


def _value(measure: str, value: float) -> str:
    if math.isnan(value):
        return "unknown"
    return f"{value:.1%}" if measure.endswith("_share") else f"{value:,.2f}".rstrip("0").rstrip(".")
