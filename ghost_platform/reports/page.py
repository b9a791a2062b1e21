"""Renders a template of `templates/` to one self-contained HTML file."""

from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined


def write_page(template: str, out: Path, **context: Any) -> Path:
    """Write the page to `out`. Every value is escaped, so names from a user's files stay text."""
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(signed=signed, thousands="{:,.0f}".format, percent="{:.0%}".format)
    environment.globals.update(side=side, count=count)
    environment.tests["known"] = pd.notna
    html = environment.get_template(template).render(context)
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(html, encoding="utf-8")
    return out


def signed(value: float, digits: int = 1) -> str:
    """A number with its sign, and a true minus; zero has no sign and an unknown value is a dash."""
    if pd.isna(value):
        return "\N{EN DASH}"
    if round(value, digits) == 0:
        return f"{0:.{digits}f}"
    return f"{value:+.{digits}f}".replace("-", "\N{MINUS SIGN}")


def side(low: float, high: float, digits: int = 2) -> str | None:
    """`below` or `above` if the interval leaves out zero as it is printed, so marks and figures agree."""
    return "below" if round(high, digits) < 0 else "above" if round(low, digits) > 0 else None


def count(number: float, singular: str, plural: str | None = None) -> str:
    return f"{number:,.0f} {singular if number == 1 else plural or singular + 's'}"
