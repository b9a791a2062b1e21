"""The script that MLflow stores with each model, and runs to load it."""

import pkgutil
import sys
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel, PythonModelContext


class ServedGhost(PythonModel):
    def load_context(self, context: PythonModelContext) -> None:
        # Last on the path, so that the stored source never shadows an installed release.
        sys.path.append(context.artifacts["source"])
        self.answer = pkgutil.resolve_name(context.model_config["loader"])(Path(context.artifacts["ghost"]))

    def predict(
        self, context: PythonModelContext, model_input: pd.DataFrame, params: dict[str, Any] | None = None
    ) -> pd.DataFrame:
        from ghost_platform.errors import InputError

        try:
            return self.answer(model_input, **(params or {}))
        except InputError as error:
            # The server hides the message of any other exception.
            raise MlflowException.invalid_parameter_value(str(error)) from error


set_model(ServedGhost())
