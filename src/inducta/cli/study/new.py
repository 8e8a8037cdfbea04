"""`inducta study new`."""

import shlex
from typing import TYPE_CHECKING, Annotated

import typer

from inducta.cli.options import Json, StudyFolder
from inducta.cli.output import print_blocks, print_json
from inducta.display import Block, Table

if TYPE_CHECKING:
    from inducta.study import Study

PROLIFIC_QUERY = (
    "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
)


def for_prolific(study: "Study") -> list[Block]:
    """What to paste into Prolific's form."""
    codes = study.settings.prolific
    rows = [
        ("Completed", codes.completion_code, "approve or review"),
        ("No consent", codes.no_consent_code, "request a return"),
        ("Failed comprehension check", codes.failed_comprehension_code, "request a return"),
    ]
    return [
        f"On Prolific, give this as the study's link:\nhttps://YOUR-ADDRESS/{PROLIFIC_QUERY}",
        Table(["completion path", "code", "action"], rows),
    ]


def command(
    folder: StudyFolder,
    task: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="predictability, prediction, numbers, categories, drawing, or your own .py file.",
        ),
    ] = "predictability",
    language: Annotated[
        str,
        typer.Option(metavar="CODE", help="en or de, or another code if you will translate."),
    ] = "en",
    as_json: Json = False,
) -> None:
    """Make a study: a commented study.toml, and the texts that participants read.

    Example: inducta study new my-study --task predictability
    """
    from inducta.study import new_study

    study = new_study(folder, task=task, language=language)
    if as_json:
        prolific = study.settings.prolific.model_dump()
        print_json({"folder": folder, "task": study.design.name, "prolific": prolific})
        return
    print_blocks(
        [
            f"Made a {study.design.name} study in {folder}. Read study.toml, texts.toml and "
            "debrief.md, and put your own name and ethics approval in consent.md. Then run:\n"
            f"  inducta study serve {shlex.quote(str(folder))}",
            *for_prolific(study),
        ]
    )
