"""Groups of commands that import a command only when it is called."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperGroup

_SETTINGS: dict[str, Any] = {
    "add_completion": False,
    "rich_markup_mode": None,
    "pretty_exceptions_enable": False,
    "context_settings": {"help_option_names": ["-h", "--help"], "max_content_width": 100},
}


def group(package: str, names: list[str], *, help: str) -> typer.Typer:
    """The commands `names`, each a module of `package` with a `command` function or an `app`."""
    return lazy_group(
        lambda: names,
        lambda name: import_module(f"{package}.{name}") if name in names else None,
        help=help,
    )


def lazy_group(
    names: Callable[[], list[str]], find: Callable[[str], Any], *, help: str
) -> typer.Typer:
    """Commands for which `find` gives an object with a `command` function or an `app`, or None."""

    class LazyGroup(TyperGroup):
        def list_commands(self, ctx: Any) -> list[str]:
            return names()

        def get_command(self, ctx: Any, cmd_name: str) -> Any:
            if (module := find(cmd_name)) is None:
                return None
            if hasattr(module, "app"):
                command: Any = typer.main.get_group(module.app)
            else:
                single = typer.Typer(**_SETTINGS)
                single.command(**getattr(module, "SETTINGS", {}))(module.command)
                command = typer.main.get_command(single)
            command.name = cmd_name
            return command

    return typer.Typer(cls=LazyGroup, help=help, no_args_is_help=True, **_SETTINGS)
