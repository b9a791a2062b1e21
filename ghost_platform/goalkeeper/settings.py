"""The goalkeeper model's settings: its Python argument, Dagster run configuration and command options."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field

VARIANTS = ("default", "full")


class GhostGkSettings(BaseModel):
    """How a goalkeeper ghost is fitted."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    max_rows: int = Field(
        default=36_000, ge=0, description="Most rows that `default` learns from; 0 for as many as `full`."
    )
    grid_depth_m: float = Field(
        default=30.0,
        ge=10,
        le=52.5,
        multiple_of=0.5,
        description="How far from the goal line the grid reaches.",
    )
    boosting_rounds: int = Field(
        default=80, ge=1, le=2000, description="Boosted trees of the baseline shared_leaves."
    )
    network_epochs: int = Field(default=30, ge=1, le=1000, description="Passes of the network over the rows.")
    n_trees: int = Field(default=32, ge=1, le=1000, description="Trees in the density forest.")
    min_samples_leaf: int = Field(
        default=100, ge=20, description="Fewest rows in a leaf of the density forest."
    )
    n_basis: int = Field(default=5, ge=2, le=31, description="Cosine basis functions on each axis.")
    borrow_width: bool = Field(
        default=True, description="On a new feed, be at least as wide as the bundled model's feeds needed."
    )
    seed: int = Field(default=0, ge=0, lt=2**31, description="Seed of every random choice.")

    @classmethod
    def quick(cls) -> Self:
        """A small model that fits in a second or two, for demos and tests."""
        return cls(boosting_rounds=30, network_epochs=6, n_trees=12)

    def for_variant(self, variant: str) -> Self:
        """These settings for `default`, or with only the highest cap on rows for `full`."""
        return self.model_copy(update={"max_rows": 0}) if variant == "full" else self
