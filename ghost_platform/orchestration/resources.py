"""What every asset is handed: the warehouse, settings as run configuration, and a way to pass on results."""

import json
from pathlib import Path
from typing import Any, TypeVar

import dagster as dg
from pydantic import BaseModel

from ghost_platform.registry.store import Registry
from ghost_platform.storage.keys import digest
from ghost_platform.storage.warehouse import Warehouse

Settings = TypeVar("Settings", bound=BaseModel)


def shared_resources(warehouse: Warehouse) -> dict[str, Any]:
    return {
        "warehouse": dg.ResourceDefinition.hardcoded_resource(warehouse, "The folder of tables and models."),
        "registry": dg.ResourceDefinition(
            lambda _: registry_of(warehouse), description="The MLflow registry."
        ),
        "io_manager": StepResults(warehouse.staging),
    }


def registry_of(warehouse: Warehouse) -> Registry:
    return Registry(warehouse.mlflow, local=warehouse.is_demo)


def settings_resources(warehouse: Warehouse, **models: type[BaseModel]) -> dict[str, dg.ResourceDefinition]:
    """One resource for each pydantic model, whose fields become run configuration.

    The defaults are those that the warehouse remembers under the same name, so that scheduled runs go on
    with the settings of the last run from the command line.
    """
    return {
        name: _settings_resource(model, recalled(warehouse, name, model)) for name, model in models.items()
    }


def recalled(warehouse: Warehouse, name: str, model: type[Settings]) -> Settings:
    """The settings last remembered under `name`, less any that this release no longer has."""
    return model(**{key: value for key, value in warehouse.recall(name).items() if key in model.model_fields})


def _settings_resource(model: type[BaseModel], defaults: BaseModel) -> dg.ResourceDefinition:
    schema = {}
    for name, value in defaults.model_dump(mode="json").items():
        field = model.model_fields[name]
        kind = field.annotation if field.annotation in (bool, int, float, str) else dg.Any
        schema[name] = dg.Field(kind, default_value=value, description=field.description)
    return dg.ResourceDefinition(
        lambda context: model(**context.resource_config), config_schema=schema, description=model.__doc__
    )


class StepResults(dg.IOManager):
    """Passes small values between the steps of a run as JSON, where Dagster's default would pickle them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def handle_output(self, context: dg.OutputContext, obj: Any) -> None:
        if obj is not None:
            path = self._path(context)
            path.parent.mkdir(exist_ok=True)
            path.write_text(json.dumps(obj), encoding="utf-8")

    def load_input(self, context: dg.InputContext) -> Any:
        assert context.upstream_output is not None
        return json.loads(self._path(context.upstream_output).read_bytes())

    def _path(self, context: dg.OutputContext) -> Path:
        run, *output = context.get_identifier()
        return self.folder / run / f"{digest(output)}.json"
