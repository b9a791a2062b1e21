"""Tables and pictures as metadata that the Dagster UI shows."""

import base64
import io
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import dagster as dg

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def png(figure: "Figure") -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png", dpi=80)
    return buffer.getvalue()


def picture(image: "Figure | bytes") -> dg.MetadataValue:
    encoded = base64.b64encode(image if isinstance(image, bytes) else png(image)).decode()
    return dg.MetadataValue.md(f"![](data:image/png;base64,{encoded})")


def records(rows: Sequence[Mapping[str, Any]]) -> dg.MetadataValue:
    """A small table. Its values are shown as text, whatever they hold."""
    columns = list(rows[0]) if rows else []
    lines = [[_cell(name) for name in columns], ["---"] * len(columns)]
    lines += [[_cell(row[name]) for name in columns] for row in rows]
    return dg.MetadataValue.md("\n".join(f"| {' | '.join(line)} |" for line in lines))


def _cell(value: Any) -> str:
    text = f"{value:.4g}" if isinstance(value, float) else "" if value is None else str(value)
    return re.sub(
        r"[^\w ]", lambda mark: "\\" + mark[0] if mark[0].isascii() else mark[0], " ".join(text.split())
    )
