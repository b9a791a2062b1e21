"""`ghost similar`: the keepers who position most like one."""

from pathlib import Path

import click

from ghost_platform.cli.options import warehouse_option


@click.command()
@click.argument("keeper")
@click.option("--top", default=5, type=click.IntRange(1), show_default=True, help="Keepers in each list.")
@warehouse_option
def similar(keeper: str, top: int, warehouse: Path) -> None:
    """List who positions most like KEEPER (a name or an id), in his competition and in the others."""
    from rich.console import Console
    from rich.table import Column, Table

    from ghost_platform.api.verdicts import similar_keepers
    from ghost_platform.reports.page import signed
    from ghost_platform.storage.warehouse import Warehouse

    found = similar_keepers(keeper, warehouse=warehouse).fillna(
        {"team_name": "", "competition": "", "matches": 0}
    )
    if (store := Warehouse.existing(warehouse)).simulated:
        click.echo(f"Simulated data, in {store.root}", err=True)
    is_his = found["competition"] == found["competition"][0]
    numbers = (Column(name, justify="right") for name in ("matches", "depth", "near post", "distance"))
    table = Table("keeper", "team", "competition", *numbers, box=None, pad_edge=False)
    for heading, rows in (
        ("", found[:1]),
        ("In his competition", found[is_his][1 : top + 1]),
        ("In the others", found[~is_his][:top]),
    ):
        if heading and len(rows):
            table.add_row(f"\n{heading}", style="bold")
        for row in rows.itertuples():
            habits = signed(row.depth_offset_m_habit, 2), signed(row.near_post_offset_m_habit, 2)
            labels = row.player_name, row.team_name, row.competition
            table.add_row(*labels, f"{row.matches:.0f}", *habits, f"{row.distance:.2f}")
    Console(width=200, markup=False, emoji=False, highlight=False).print(table)
    click.echo("\nHabits are in metres, when defending. Two keepers taken at random are 1.4 apart.")
