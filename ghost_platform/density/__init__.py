"""Forests, boosted trees and densities that know only arrays, for any sport to use."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ghost_platform.density.rfcde import RFCDE

__all__ = ["RFCDE"]


def __getattr__(name: str) -> type[RFCDE]:
    # Imported on first use, so that serving trees does not load scikit-learn.
    if name == "RFCDE":
        from ghost_platform.density.rfcde import RFCDE

        return RFCDE
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
