"""The NFL models' settings: their Python argument, Dagster run configuration and command options."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

EXPECTED_POINTS = "ghost_platform.nfl.expected_points:end_spot_points"


class NflSettings(BaseModel):
    """How the two NFL forests are fitted, and how plays are valued with them."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    n_trees: int = Field(default=500, ge=1, le=2000, description="Trees in each forest.")
    comparison_trees: int = Field(default=50, ge=1, le=2000, description="Trees for comparing feature sets.")
    tree_catches: int = Field(default=5000, ge=0, description="Most catches that one tree sees; 0 for all.")
    min_samples_leaf: int = Field(default=5, ge=1, description="Fewest catches in a leaf.")
    n_basis: int = Field(default=15, ge=2, le=31, description="Cosine basis functions on each axis.")
    ghost_target: Literal["offset", "absolute"] = Field(
        default="offset", description="Predict the offset from the receiver, or the place on the field."
    )
    ghost_position: bool = Field(default=False, description="Tell the ghost the defender's position group.")
    draws: int = Field(default=100, ge=1, le=1000, description="Trajectories tried at each ghost cell (B).")
    donors: Literal["distance", "uniform"] = Field(
        default="distance", description="Favour trajectories seen at the cell's distance, or treat all alike."
    )
    utility: str = Field(
        default=EXPECTED_POINTS, description="The value of a play's end, as module:function."
    )
    paper: bool = Field(
        default=False,
        description="Also value 2018 by the paper's own choices, in sample, to compare with it.",
    )
    seed: int = Field(default=0, ge=0, lt=2**31, description="Seed of every random choice.")

    @classmethod
    def quick(cls) -> Self:
        """Small forests, for demos and tests."""
        return cls(n_trees=100, comparison_trees=20, draws=32)

    def of_forests(self) -> dict[str, Any]:
        """The settings that a fitted model depends on."""
        return self.model_dump(exclude={"comparison_trees", "draws", "donors", "utility", "paper"})
