"""`ghost score`: the ghost and the grades for every keeper and frame of a match."""

from pathlib import Path

import click

from ghost_platform.cli.options import warehouse_option

model_option = click.option(
    "--model",
    help='"champion" for your own, a registered name, a models:/ address or a model folder.  '
    "[default: bundled]",
)


goal_model_option = click.option(
    "--goal-model",
    help='A goal model\'s folder, a models:/ address or "ghost-gk-goal". A registered --model brings one.',
)


def name_default_model(model: str | None) -> None:
    """After `ghost run` one might expect one's own model, so say that it was not."""
    from ghost_platform.api.model import BUNDLED_NAMES

    if model in (None, *BUNDLED_NAMES):
        click.echo("Model: the bundled one. For the one that `ghost run` trained, add --model champion.")


@click.command()
@click.argument("match_dir", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="A .parquet or .csv file."
)
@model_option
@goal_model_option
@click.option("--shots", is_flag=True, help="Write a row for each shot, not for each keeper and frame.")
@click.option(
    "--smooth",
    type=click.FloatRange(0, 60),
    default=0,
    metavar="SECONDS",
    help="Average the ghost over a window of this length.",
)
@warehouse_option
def score(
    match_dir: Path,
    out: Path,
    model: str | None,
    goal_model: str | None,
    shots: bool,
    smooth: float,
    warehouse: Path,
) -> None:
    """Write the ghost and grades for every keeper and frame of a match, or for every shot."""
    from ghost_platform.api.scoring import write_scores

    match, scores, ghost, goal = write_scores(
        match_dir,
        out,
        model or "bundled",
        goal_model=goal_model,
        shots=shots,
        smooth_seconds=smooth,
        warehouse=warehouse,
    )
    click.echo(f"Wrote {len(scores):,} rows to {out}")
    for status, rows in scores["status"].value_counts().items():
        click.echo(f"{rows:>10,}  {status}")
    name_default_model(model)
    if ghost.source != "bundled":
        click.echo(f"Model: {ghost.source}")
    if goal or shots:
        click.echo(f"Goal model: {goal.source}" if goal else "Metres only: for goals, give --goal-model.")
    if "feeds" in ghost.metadata and match.info.feed not in ghost.metadata["feeds"]:
        click.echo(f"The feed {match.info.feed} is new to the model. `ghost adapt` tunes a model to it.")
    for note in match.notes:
        click.echo(f"Note: {note}")
    if scores["in_sample"].any():
        click.echo(
            "In-sample: the model trained on this match, so its keepers look more typical than they are."
        )
    if scores["simulated"].any():
        click.echo("Simulated: the match is simulated, or the model learned from simulated matches.")
