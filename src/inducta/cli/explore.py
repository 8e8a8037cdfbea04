"""`inducta explore`."""

import os
import runpy
import sys
from typing import Annotated

import typer

from inducta.cli import options
from inducta.errors import require_extra
from inducta.explore import NOTEBOOK


def command(
    port: options.Port = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
) -> None:
    """Play with both models in your browser, and ask how predictable your own table is.

    It works offline and on this computer alone, on any free port unless --port names one.
    Ctrl-C stops it.

    Example: inducta explore
    """
    require_extra("marimo", "explore")
    os.environ["MARIMO_SERVER_SKIP_UPDATE_CHECK"] = "1"
    sys.argv = ["marimo", "--yes", "run", str(NOTEBOOK), "--host", "127.0.0.1", "--no-sandbox"]
    sys.argv.append("--no-check")
    if port:
        sys.argv += ["--port", str(port)]
    if not browser:
        sys.argv.append("--headless")
    runpy.run_module("marimo", run_name="__main__")
