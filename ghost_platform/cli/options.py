"""Options that several commands share."""

import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args, get_origin

import click
from click.core import ParameterSource

if TYPE_CHECKING:
    from pydantic import BaseModel

    from ghost_platform.storage.warehouse import Warehouse

Command = Callable[..., Any]

warehouse_option = click.option(
    "--warehouse",
    type=click.Path(file_okay=False, path_type=Path),
    default="warehouse",
    envvar="GHOST_WAREHOUSE",
    show_default=True,
    show_envvar=True,
    help="The folder that holds tables, runs and models.",
)


def _league(_: click.Context, __: click.Parameter, name: str | None) -> str | None:
    if name and not re.fullmatch(r"[\w -]{1,50}", name):
        raise click.BadParameter(f"{name!r} is not a short name of letters, digits, spaces and dashes.")
    return name and "-".join(name.lower().split())


league_option = click.option(
    "--league",
    callback=_league,
    metavar="NAME",
    help="Ends the names of this warehouse's models and experiments, on an MLflow server that others share.",
)


def open_warehouse(root: Path, league: str | None) -> Warehouse:
    """The warehouse, which from now on has this league if one is given."""
    from ghost_platform.storage.warehouse import Warehouse

    warehouse = Warehouse(root)
    if league is not None:
        with warehouse.editing() as manifest:
            manifest.league = league
    return warehouse


def given_settings(settings: BaseModel, kept: BaseModel) -> dict[str, Any]:
    """Those that are on the command line. The others stay as the warehouse has `kept` them."""
    source = click.get_current_context().get_parameter_source
    given = {name: value for name, value in settings if source(name) is not ParameterSource.DEFAULT}
    earlier = [
        f"{_flag(name)} {value!r}"
        for name, value in kept.model_dump(exclude_defaults=True).items()
        if name not in given
    ]
    if earlier:
        click.echo(f"Remembered from an earlier run: {' '.join(earlier)}", err=True)
    return given


def settings_options(model: type[BaseModel], base: BaseModel | None = None) -> Callable[[Command], Command]:
    """One option for each field of `model`, defaulting to `base`. The command receives them as `settings`."""
    from pydantic import ValidationError

    defaults = base or model()

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_settings(**options: Any) -> Any:
            try:
                settings = model(**{name: options.pop(name) for name in model.model_fields})
            except ValidationError as error:
                problem = error.errors()[0]
                flags = [_flag(str(name)) for name in problem["loc"]] or None
                raise click.BadParameter(f"{problem['input']}: {problem['msg']}.", param_hint=flags) from None
            return command(settings=settings, **options)

        for name, field in reversed(model.model_fields.items()):
            kind: Any = field.annotation
            click.option(
                f"{_flag(name)}/{_flag('no_' + name)}" if kind is bool else _flag(name),
                name,
                type=click.Choice(get_args(kind)) if get_origin(kind) is Literal else kind,
                default=getattr(defaults, name),
                show_default=True,
                help=field.description,
            )(with_settings)
        return with_settings

    return decorate


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
