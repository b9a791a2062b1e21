"""The goalkeeper pipeline's settings: Dagster run configuration and the options of `ghost run`."""

from pathlib import Path

from pydantic import Field, field_validator

from ghost_platform.goalkeeper.settings import GhostGkSettings


class KeeperSettings(GhostGkSettings):
    """How goalkeeper rows are sampled, and models fitted and validated."""

    sample_hz: float = Field(default=1.0, gt=0, le=100, description="Rows a second for each keeper.")
    max_folds: int = Field(
        default=10,
        ge=2,
        description="Most cross-validation fits. With more weeks than this, weeks share folds.",
    )
    credit: str = Field(default="", description="The data's source and licence, for the model card.")
    goal_model: str = Field(
        default="", description="The folder of a goal model that was fitted elsewhere, to value shots with."
    )

    @field_validator("goal_model")
    @classmethod
    def _absolute(cls, folder: str) -> str:
        """The warehouse remembers it, for runs from other folders."""
        return folder and str(Path(folder).expanduser().resolve())

    def for_model(self, variant: str) -> GhostGkSettings:
        own = self.model_dump(include=set(GhostGkSettings.model_fields))
        return GhostGkSettings(**own).for_variant(variant)
