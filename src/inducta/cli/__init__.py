"""The `inducta` command. Each command is a module that parses, calls and prints."""

import atexit
import gc
import io
import sys
from typing import Annotated

import typer

import inducta
from inducta.cli.groups import group
from inducta.errors import InputError

app = group(
    __name__,
    ["replicate", "numbers", "curve", "predictability", "fit", "study", "lmm", "explore"],
    help="The science of learning from few examples.\n\nExample: inducta numbers 2 4 8",
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"inducta {inducta.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main(args: list[str] | None = None) -> None:
    """Run a command. Bad input ends in its cause on standard error, and exit status 2."""
    # Sweeping the imported modules for garbage, on the way and at exit, is a fifth of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")
    try:
        app(args, prog_name="inducta")
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
