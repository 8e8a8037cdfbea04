"""From any source to the responses of those who are analysed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from inducta import study
from inducta.behavior.columns import PEOPLE
from inducta.errors import InputError
from inducta.study.jspsych.keys import is_whole, read_key
from inducta.study.tasks import installed_paradigms
from inducta.workflows import screening, simulation, sources
from inducta.workflows.foreign import Layout, read_foreign
from inducta.workflows.sources import Responses


def load(
    given: Sequence[Any],
    layout: Layout,
    *,
    exclude_flagged: bool,
    include_unfinished: bool,
    other_columns: bool = False,
) -> tuple[Responses, str]:
    """The responses, with everyone marked as `included` or not, and a simulated cohort's origin."""
    source, origin = given[0], ""
    if isinstance(source, simulation.Simulation):
        origin, source = source.origin, source.data
    elif isinstance(source, str | Path) and (folder := sources.own_folder(Path(source))):
        source, origin = _load_folder(folder), simulation.read_origin(folder)
    elif (from_jspsych := _load_jspsych(source, layout)) is not None:
        source, layout = from_jspsych, Layout(task=layout.task)
    if not isinstance(source, study.StudyData):
        data = read_foreign(given, layout, other_columns=other_columns)
    elif layout.task and not _is_for(layout.task, source):
        raise InputError(f"These data are from a {source.task} study, not a {layout.task} study.")
    elif settings := [name for name in layout.given() if name != "task"]:
        raise InputError(
            f"Inducta's own data carry their design, so leave out {' and '.join(settings)}: "
            "that is for another tool's table."
        )
    else:
        if layout.task and layout.task.endswith(".py"):
            source = replace(source, _origin=Path(layout.task).parent)
        data = sources.from_study(source)
    if "participant" not in data.trials:
        return data, origin

    rules = {"exclude_flagged": exclude_flagged, "include_unfinished": include_unfinished}
    participants = screening.screen(data.participants, data.trials, **rules)
    kept = data.trials["participant"].isin(participants["participant"][participants["included"]])
    if not kept.any():
        counts = screening.exclusions(participants).itertuples(index=False)
        raise InputError(
            f"Nobody is left to analyse: {', '.join(f'{n:,} {why}' for why, n in counts)}. "
            "See --include-unfinished and --exclude-flagged."
        )
    return replace(data, participants=participants, trials=data.trials[kept]), origin


def _is_for(task: str, data: study.StudyData) -> bool:
    """Whether `task` names the data's paradigm, which may be installed under two names."""
    if Path(task).name == data.task:
        return True
    installed = installed_paradigms()
    modules = [installed[name].module for name in (task, data.task) if name in installed]
    return len(modules) == 2 and modules[0] == modules[1]


def _load_folder(folder: Path) -> study.StudyData:
    data = study.load_data(folder)
    if data.trials.empty:
        cohorts = sorted((folder / simulation.FOLDER).glob(f"*/{simulation.RECIPE}"))
        command = f"analyze {cohorts[0].parent}" if cohorts else f"simulate {folder}"
        raise InputError(
            f"{folder} holds a {data.task} study with no responses yet. "
            f"To try simulated ones: inducta study {command}"
        )
    return data


def _load_jspsych(source: Any, layout: Layout) -> study.StudyData | None:
    """jsPsych's data through the design in their key, unless the user describes the stimuli."""
    if layout.key is None or not is_whole(layout.key):
        return None
    fields = read_key(layout.key).design.response_model().model_fields
    described = (
        layout.columns.keys() - {*fields, *PEOPLE} or layout.options.keys() - layout.reading()
    )
    if described or layout.scale:
        return None
    return study.load_jspsych(
        source,
        layout.key,
        participant=layout.columns.get("participant"),
        response={role: name for role, name in layout.columns.items() if role in fields},
        where=layout.where,
        **layout.reading(),
    )
