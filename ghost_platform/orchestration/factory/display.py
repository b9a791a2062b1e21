"""Tables, pictures and verdicts as the Dagster UI shows them."""

import base64
import io
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import dagster as dg

from ghost_platform.storage.tables import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=80)
    return buffer.getvalue()


def picture(image: Figure | bytes) -> dg.MetadataValue:
    encoded = base64.b64encode(image if isinstance(image, bytes) else png(image)).decode()
    return dg.MetadataValue.md(f"![](data:image/png;base64,{encoded})")


def records(rows: Sequence[Mapping[str, Any]]) -> dg.MetadataValue:
    """A small table. Its values are shown as text, whatever they hold."""
    columns = list(rows[0]) if rows else []
    lines = [[_cell(name) for name in columns], ["---"] * len(columns)]
    lines += [[_cell(row[name]) for name in columns] for row in rows]
    return dg.MetadataValue.md("\n".join(f"| {' | '.join(line)} |" for line in lines))


def columns(table: Table) -> dict[str, dg.TableSchema]:
    described = [
        dg.TableColumn(name, str(c.dtype or "any"), c.description) for name, c in table.columns.items()
    ]
    return {"dagster/column_schema": dg.TableSchema(described)}


def verdict(check: str, problems: Sequence[str], only_warns: bool = False) -> dict[str, Any]:
    """The arguments of a check's result. Each problem is a line of its own, to be read at a glance."""
    return {
        "check_name": check,
        "passed": not problems,
        "severity": dg.AssetCheckSeverity.WARN if only_warns else dg.AssetCheckSeverity.ERROR,
        "description": problems[0] if problems else None,
        "metadata": {f"problem {number}": text for number, text in enumerate(problems, start=1)},
    }


def _cell(value: Any) -> str:
    text = f"{value:.3g}" if isinstance(value, float) else "" if value is None else str(value)
    return re.sub(
        r"[^\w ]", lambda mark: "\\" + mark[0] if mark[0].isascii() else mark[0], " ".join(text.split())
    )
