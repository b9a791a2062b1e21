"""Wraps an artifact folder as a pickle-free MLflow model that can be served anywhere."""

import platform
import shutil
import tempfile
import warnings
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ghost_platform.training.serving import Serving

if TYPE_CHECKING:
    from mlflow.models import ModelSignature

# Where MLflow puts the artifact folder inside the model.
ARTIFACT_PATH = "artifacts/ghost"
# This project is not on PyPI, where anyone could take its name: its source travels with the model instead.
_REQUIREMENTS = "mlflow numba numpy pandas pandera pyarrow pydantic scikit-learn scipy threadpoolctl"
_PACKAGE = Path(__file__).parents[1]


def save_pyfunc(folder: Path, serving: Serving, destination: Path) -> None:
    import mlflow.pyfunc

    pins = [f"{name}=={version(name)}" for name in _REQUIREMENTS.split()]
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        # An example would be a frame of data that may be licensed.
        warnings.filterwarnings("ignore", ".*An input example was not provided")
        ghost, source = Path(scratch, "ghost"), Path(scratch, "source")
        shutil.copytree(folder, ghost)
        for module in _PACKAGE.rglob("*.py"):
            copy = source / module.relative_to(_PACKAGE.parent)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(module, copy)
        mlflow.pyfunc.save_model(
            destination,
            python_model=str(Path(__file__).with_name("pyfunc_model.py")),
            artifacts={"ghost": ghost.as_uri(), "source": source.as_uri()},
            model_config={"loader": serving.loader},
            signature=_signature(serving),
            conda_env={
                "channels": ["conda-forge"],
                "dependencies": [f"python={platform.python_version()}", "pip", {"pip": pins}],
            },
            # Left unset, MLflow ships the uv project of the working directory and installs from that.
            uv_project_path=scratch,
        )


def _signature(serving: Serving) -> ModelSignature:
    from mlflow.models import ModelSignature
    from mlflow.types import ColSpec, DataType, ParamSchema, ParamSpec, Schema
    from mlflow.types.schema import Array

    def kind(dimensions: int | None) -> Any:
        if dimensions is None:
            return DataType.string
        return Array(kind(dimensions - 1)) if dimensions else DataType.double

    kinds = {bool: "boolean", int: "long", float: "double", str: "string"}
    params = [ParamSpec(name, kinds[type(default)], default) for name, default in serving.params.items()]
    return ModelSignature(
        inputs=Schema([ColSpec("double", name) for name in serving.inputs]),
        outputs=Schema([ColSpec(kind(n), name, required=n == 0) for name, n in serving.outputs.items()]),
        params=ParamSchema(params),
    )
