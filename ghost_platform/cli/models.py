"""`ghost models`: look at registered versions, choose the champion, and take a model out."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ghost_platform.cli.options import warehouse_option

if TYPE_CHECKING:
    from ghost_platform.registry.records import Version
    from ghost_platform.registry.store import Registry

_LISTED = {"log_loss": "{:.3f}", "cover_90": "{:.1%}"}


def _full_name(context: click.Context, parameter: click.Parameter, name: str | None) -> str | None:
    if name == "bundled":
        raise click.BadParameter("The bundled model is in no registry. Yours is `champion`.")
    if name == "champion":
        return "ghost-gk-full"
    if name and (name.isdigit() or name in ("challenger", "latest")):
        raise click.BadParameter(f"{name} is a version. Put the model's name before it: `full {name}`.")
    return f"ghost-gk-{name}" if name in ("default", "full", "goal") else name


@click.group()
def models() -> None:
    """List, compare, promote, roll back and export registered models.

    NAME is a registered model, or `default`, `full` or `goal` for the goalkeeper's. As a NAME, `champion` is
    `full`, which `--model champion` serves. A version is a number, `champion`, `challenger` or `latest`.
    """


@models.command("list")
@click.argument("name", required=False, callback=_full_name)
@warehouse_option
def list_versions(name: str | None, warehouse: Path) -> None:
    """Show every version, with its scores and gates."""
    registry = _open(warehouse)
    names = [registry.find(name, "latest").name] if name else registry.names()
    if not names:
        click.echo(f"No model is registered for {warehouse}. `ghost run DATA_DIR` trains and registers them.")
    for model in names:
        lines = []
        for version in registry.versions(model):
            metrics = registry.run_data(version).metrics
            lines.append(
                [
                    _label(version),
                    f"{version.created:%Y-%m-%d}",
                    f"{len(version.training_weeks)} {'simulated' if version.simulated else 'real'}",
                    *(style.format(metrics[key]) if key in metrics else "" for key, style in _LISTED.items()),
                    _gates(version),
                ]
            )
        _print_table(model, ["version", "made", "weeks", "log loss", "90% covers", "gates"], lines)


@models.command()
@click.argument("name", default="default", callback=_full_name)
@click.argument("versions", nargs=-1)
@warehouse_option
def compare(name: str, versions: tuple[str, ...], warehouse: Path) -> None:
    """Set versions and their promotion decisions side by side.

    With one version, the other is the champion. With none, they are the challenger and the champion that it
    faced.
    """
    registry = _open(warehouse)
    chosen = [registry.find(name, which) for which in versions or ["challenger"]]
    if len(chosen) == 1:
        is_champion = "champion" in chosen[0].aliases
        chosen.insert(0, registry.find(name, (is_champion and chosen[0].replaced) or "champion"))
    chosen = list({version.number: version for version in chosen}.values())
    runs = [registry.run_data(version) for version in chosen]

    def score(metrics: dict[str, float], key: str) -> str:
        error = f" ± {metrics[f'{key}_se']:.3f}" if f"{key}_se" in metrics else ""
        return f"{metrics[key]:,.{0 if key == 'rows' else 3}f}{error}" if key in metrics else ""

    settings = [
        [key, *(run.params.get(key, "") for run in runs)]
        for key in sorted({k for r in runs for k in r.params})
    ]
    metrics = sorted({k for run in runs for k in run.metrics if not re.search(r"^weekly/|^\d|_se$", k)})
    _print_table(
        name,
        ["", *(_label(version) for version in chosen)],
        [line for line in settings if len(set(line[1:])) > 1]
        + [[k, *(score(r.metrics, k) for r in runs)] for k in metrics],
    )
    click.echo("Lower errors, losses and areas are better. A gap is a baseline's log loss minus the model's.")
    click.echo("Each column is scored on its own folds. The decisions compare the same matches:")
    for version in chosen:
        if version.decision:
            click.echo(f"\nVersion {version.number}. {version.decision.summary}")
            for gate in version.decision.gates:
                click.echo(f"  {gate}")


@models.command()
@click.argument("name", callback=_full_name)
@click.argument("version", default="challenger")
@warehouse_option
def promote(name: str, version: str, warehouse: Path) -> None:
    """Make a version the champion, whatever the gates said.

    VERSION is the challenger, if left out.
    """
    champion = _open(warehouse).promote(name, version)
    for warning in champion.decision.warnings if champion.decision else []:
        click.echo(f"Warning: it missed a gate. {warning}", err=True)
    click.echo(f"Version {champion.number} is the champion of {name}.")


@models.command()
@click.argument("name", callback=_full_name)
@warehouse_option
def rollback(name: str, warehouse: Path) -> None:
    """Return to the champion that the present one replaced."""
    click.echo(f"Version {_open(warehouse).rollback(name).number} is the champion of {name} again.")


@models.command()
@click.argument("name", callback=_full_name)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--version", default="champion", show_default=True, help="A number or an alias.")
@click.option("--overwrite", is_flag=True, help="Replace the model that FOLDER already holds.")
@warehouse_option
def export(name: str, folder: Path, version: str, overwrite: bool, warehouse: Path) -> None:
    """Write a version's artifact folder, with its card, to FOLDER. It loads without MLflow."""
    from ghost_platform.storage.artifact import CARD, CHECKSUMS, METADATA, load_artifact, save_artifact

    folder = folder.expanduser()
    if (folder / CHECKSUMS).exists() and not overwrite:
        raise click.ClickException(f"{folder} already holds a model. Add --overwrite to replace it.")
    registry = _open(warehouse)
    chosen = registry.find(name, version)
    stored = registry.fetch(chosen.uri)
    # Unlike a copy, this checks the stored files, and replaces an earlier export whole or not at all.
    kind = json.loads((stored / METADATA).read_bytes())["kind"]
    save_artifact(folder, kind, *load_artifact(stored, kind), card=(stored / CARD).read_text("utf-8"))
    label = " It was trained on SIMULATED matches." if chosen.simulated else ""
    click.echo(f"Wrote version {chosen.number} of {name} to {folder}; its card is README.md.{label}")


def _open(warehouse: Path) -> Registry:
    from ghost_platform.api.registries import open_registry
    from ghost_platform.storage.warehouse import DEMO_FOLDER

    registry, demo = open_registry(warehouse), open_registry(warehouse / DEMO_FOLDER)
    if not registry.names() and demo.names():
        click.echo(
            f"{warehouse} has no models of its own: these are the demo's, from SIMULATED matches.", err=True
        )
        return demo
    return registry


def _label(version: Version) -> str:
    """The number, with the alias that matters most."""
    aliases = ["champion"] if "champion" in version.aliases else version.aliases
    return " ".join([str(version.number), *aliases])


def _gates(version: Version) -> str:
    if version.decision is None:
        return "undecided"
    missed = [gate.name for gate in version.decision.gates if not gate.passed]
    return "\n".join(f"missed {name}" for name in missed) if missed else "passed"


def _print_table(title: str, headings: Sequence[str], lines: Sequence[Sequence[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(heading, overflow="fold") for heading in headings)
    table = Table(*columns, title=title, title_justify="left", box=box.SIMPLE_HEAD, padding=(0, 1, 0, 0))
    for line in lines:
        table.add_row(*line)
    Console(markup=False, emoji=False).print(table)
