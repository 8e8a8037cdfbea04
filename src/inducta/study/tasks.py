"""Find a task: in an installed paradigm, or in a .py file. Its script lies beside its module."""

import inspect
from functools import cache
from importlib import metadata
from pathlib import Path

from inducta.errors import InputError, choose
from inducta.files import run_file
from inducta.study.task import Task


@cache
def installed_paradigms() -> dict[str, metadata.EntryPoint]:
    """The entry points of the group `inducta.paradigms`, by name."""
    return {entry.name: entry for entry in metadata.entry_points(group="inducta.paradigms")}


def find_task(name: str, folder: Path | None = None) -> type[Task]:
    """The task `name`: an installed paradigm's, or a .py file in a study's `folder`."""
    if folder is not None and name.endswith(".py"):
        task = _from_file(name, (folder / name).resolve())
    else:
        task = _installed(name)
    if lacking := sorted(task.__abstractmethods__):
        raise InputError(f"The task in {name} lacks the methods {', '.join(lacking)}.")
    if not task.overrides("draw", "next_trials"):
        raise InputError(f"The task in {name} lacks the method draw.")
    task.name, task.script = name, Path(inspect.getfile(task)).with_suffix(".js")
    return task


@cache
def _installed(name: str) -> type[Task]:
    # Naming its task under `inducta.tasks` too spares the server a paradigm's analysis and imports.
    for entry in metadata.entry_points(group="inducta.tasks", name=name):
        return entry.load()
    paradigms = installed_paradigms()
    if name not in paradigms:
        choose("task", name, sorted(key for key, entry in paradigms.items() if entry.load().task))
    if (task := paradigms[name].load().task) is None:
        raise InputError(f"{name} has models for `inducta fit`, and no task to run.")
    return task


def _from_file(name: str, path: Path) -> type[Task]:
    for needed in (path, path.with_suffix(".js")):
        if not needed.is_file():
            raise InputError(f"The task {name} needs the file {needed}, which is missing.")
    module = run_file(path)
    found = [
        kind
        for _, kind in inspect.getmembers(module, inspect.isclass)
        if issubclass(kind, Task) and kind.__module__ == module.__name__
    ]
    if len(found) != 1:
        raise InputError(f"{name} must define one subclass of Task, not {len(found)}.")
    return found[0]
