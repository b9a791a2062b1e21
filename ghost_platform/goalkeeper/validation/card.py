"""The model card: a Markdown page generated from a model, its rows and its cross-validation."""

import html
import shlex

import pandas as pd

from ghost_platform.goalkeeper.model import KeeperModel
from ghost_platform.goalkeeper.rows.samples import FEWEST_OUTFIELD_PLAYERS, is_usable
from ghost_platform.goalkeeper.settings import GhostGkSettings
from ghost_platform.goalkeeper.validation.scoring import BALL_RANGES, SCORING, ball_ranges
from ghost_platform.training.card import figures, markdown_table, score_section

_REASONS = {
    "no_ball": "the ball's position is unknown",
    "dead_ball": "play is stopped",
    "too_few_players": f"a side has fewer than {FEWEST_OUTFIELD_PLAYERS} outfield players tracked",
    "not_visible": "the keeper is untracked, or the provider extrapolated him",
    "sweeper_rush": "he is defending outside his area, or just before or after",
    "on_ball": "he has the ball, which gives his position away",
    "outside_grid": "he is outside the grid",
}
_LIMITS = """\
- The ghost is the average of the keepers in the data. It says what is usual, not what is best, and
  nothing about shot stopping.
- It has learned ordinary positioning only. In the excluded situations it is a guess.
- The scores hold for new weeks of this data, whose keepers may recur. Another league or tracking system may
  score worse.
- Each frame is predicted by itself, so a ghost can jitter from one frame to the next."""


def model_name(variant: str) -> str:
    return f"ghost-gk-{variant}"


def model_card(
    model: KeeperModel,
    variant: str,
    rows: pd.DataFrame,
    scores: pd.DataFrame,
    credit: str = "",
    run_settings: GhostGkSettings | None = None,
) -> str:
    """`rows` are the corpus's feature rows, excluded ones too; `scores` are this variant's.

    `run_settings` are those of the whole pipeline, where it has more than the model's.
    """
    blocks = [f"# {model_name(variant)}"]
    if model.metadata["simulated"]:
        blocks.append("**Trained and scored on SIMULATED matches. It says nothing about real goalkeepers.**")
    blocks += [
        f"Where a league-average goalkeeper would stand, given {len(model.features)} features of the "
        "ball and the outfield players. It never sees the keeper, the clock or the score. "
        "The answer is a point and a density on "
        f"{' x '.join(map(str, model.grid.shape))} cells of {model.grid.cell_m:g} m, "
        "in goal-relative metres, which put the centre of his goal at (0, 34) and x toward halfway.",
        "The files hold trees, weights and aggregates: no pickle, and no frame of the training data.",
        *_data(model, rows, credit),
        *score_section(SCORING, scores),
        *_feeds(model),
        *_exclusions(model, rows),
        "## Limits",
        _LIMITS,
        "## Rebuild",
        "In a new warehouse, with the matches in `DATA_DIR`:",
        f"    {_command(run_settings or model.settings, variant, ' '.join(credit.split()))}",
    ]
    return "\n\n".join(blocks) + "\n"


def _data(model: KeeperModel, rows: pd.DataFrame, credit: str) -> list[str]:
    kept = rows.loc[is_usable(rows, model.grid), ["provider", "game_id", "player_id"]]
    weeks = sorted(model.metadata["training_weeks"])
    providers = [
        [provider, part["game_id"].nunique(), part["player_id"].nunique(), f"{len(part):,}"]
        for provider, part in kept.groupby("provider", observed=True)
    ]
    return [
        "## Data",
        f"It learned from {model.metadata['training_rows']:,} of {len(kept):,} usable rows "
        f"(one keeper in one frame), in {len(weeks)} match week(s) from {weeks[0]} to {weeks[-1]}.",
        markdown_table(["format", "matches", "keepers", "usable rows"], providers),
        credit_line(credit),
    ]


def credit_line(credit: str) -> str:
    text = html.escape(" ".join(credit.split()), quote=False)
    return f"Credit: {text or 'none was given (`ghost run --credit TEXT`).'}"


def _feeds(model: KeeperModel) -> list[str]:
    feeds = html.escape(", ".join(model.metadata["feeds"]), quote=False)
    blocks = [
        "## Other feeds",
        f"It learned from: {feeds}. On any other feed its densities are as wide as leaving out whole feeds "
        "showed that they must be. `ghost adapt` tunes it to one.",
    ]
    lines = [
        [html.escape(feed, quote=False), f"{means['rows']:,.0f}", *figures(SCORING, means).values()]
        for feed, means in model.metadata.get("new_feed_scores", {}).items()
    ]
    headings = ["feed left out", "rows", *(metric.heading for metric in SCORING.shown.values())]
    return blocks + ([markdown_table(headings, lines)] if lines else [])


def _exclusions(model: KeeperModel, rows: pd.DataFrame) -> list[str]:
    kept = is_usable(rows, model.grid)
    counts = rows["excluded"][~kept].astype("str").fillna("outside_grid").value_counts()
    reasons = [
        [f"`{reason}`: {meaning}", f"{counts.get(reason, 0):,}", f"{counts.get(reason, 0) / len(rows):.1%}"]
        for reason, meaning in _REASONS.items()
    ]
    zones = ball_ranges(rows)
    in_play = ~rows["excluded"].isin(["no_ball", "dead_ball"]).to_numpy()
    shares = [
        [label, *(f"{(zones[among] == zone).mean():.1%}" for among in (in_play, kept))]
        for zone, label in BALL_RANGES.items()
    ]
    return [
        "## Exclusions, and the bias that they leave",
        markdown_table(["reason", "rows", "share"], reasons),
        markdown_table(["ball", "share of live play", "share of usable rows"], shares),
        *([] if model.metadata["simulated"] else _camera_bias(rows)),
        "Dropping rushes and keepers beyond the grid pulls the ghost toward its line when the ball is far.",
    ]


def _camera_bias(rows: pd.DataFrame) -> list[str]:
    # A keeper who is simply untracked has no position, and shows nothing about the provider's flags.
    flagged = set(rows["provider"][rows["excluded"].isin(["not_visible"]) & rows["gk_x"].notna()])
    notes = []
    if flagged:
        notes.append(
            "A broadcast camera follows the ball, so the keeper is mostly seen when it is near him. Where a "
            "zone's share shrinks, the ghost rests on fewer and less typical moments."
        )
    if unflagged := sorted(set(rows["provider"].unique()) - flagged):
        notes.append(
            f"The data (format: {', '.join(unflagged)}) marks no keeper as extrapolated. If it is "
            "broadcast tracking without its detection flag, a keeper off camera is the provider's guess, and "
            "was learned and scored as if seen: trust the figures with the ball near goal the most."
        )
    return notes


def _command(settings: GhostGkSettings, variant: str, credit: str) -> str:
    changed = settings.model_dump(exclude_defaults=True, exclude={"credit", "goal_model"})
    flags = {name.replace("_", "-"): value for name, value in changed.items()}
    options = [f"--no-{flag}" if value is False else f"--{flag}={value}" for flag, value in flags.items()]
    run = shlex.join(["ghost", "run", "DATA_DIR", *options, *(["--credit", credit] if credit else [])])
    return f"{run} && ghost models export {variant} {model_name(variant)}"
