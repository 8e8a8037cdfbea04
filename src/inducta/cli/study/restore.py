"""`inducta study restore`."""

from pathlib import Path
from typing import Annotated

import typer

from inducta.cli.options import Json, StudyFolder
from inducta.cli.output import print_result


def command(
    folder: StudyFolder,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A backup of this study.")],
    as_json: Json = False,
) -> None:
    """Put a backup in the place of a study's SQLite database.

    Stop the server first. The earlier database is kept under another name.

    Example: inducta study restore my-study backups/monday.db
    """
    from inducta.study import restore

    print_result(restore(folder, file), as_json=as_json)
