import json

import pytest
import typer

from inducta import InputError, tables
from inducta.cli import options, output

CONTENT = "Pilot\nid,y\na,1.5\nb,-99\nc,2.5\n"


@options.reads_tables
def mean(file: options.File, json: options.Json = False, **reading):
    y = tables.numbers(tables.read_table(file, **reading), "y")
    notes = tables.left_out(y, y.isna())[1:]
    if json:
        output.print_json({"mean": y.mean(), "left_out": notes})
    else:
        output.print_blocks([f"{y.mean()}", *map(str, notes)])


@pytest.fixture
def run(tmp_path, capsys):
    def call(*flags):
        (tmp_path / "a.csv").write_text(CONTENT)
        app = typer.Typer()
        app.command()(mean)
        app([str(tmp_path / "a.csv"), *flags], standalone_mode=False)
        return capsys.readouterr().out

    return call


def test_the_text_names_what_was_left_out(run):
    assert run("--missing", "-99").strip().split("\n\n") == [
        "2.0",
        "Left out row 4 of a.csv: a value is missing.",
        "Left out row 1 of a.csv: text above the table.",
    ]


def test_so_does_the_json(run):
    answer = json.loads(run("--missing", "-99", "--json"))
    assert [(note["file"], note["rows"]) for note in answer["left_out"]] == [
        ("a.csv", [1]),
        ("a.csv", [4]),
    ]


def test_so_does_an_error(run):
    with pytest.raises(InputError, match=r"--missing NA\.\nLeft out row 1 "):
        run()
