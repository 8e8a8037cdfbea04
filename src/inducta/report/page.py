"""A report: one self-contained HTML page, with its tables as CSV and figures as SVG beside it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader
from markupsafe import Markup
from matplotlib.figure import Figure

import inducta
from inducta.display import Table, Verdict, as_html
from inducta.errors import InputError
from inducta.files import write_text
from inducta.report.scrolling import picture, scrolling
from inducta.report.style import to_svg
from inducta.tables import write_csv

_SIGNATURE = '<meta name="generator" content="Inducta'
_LINK = re.compile(r'<a href="((?:figures|tables)/[\w-]+\.(?:svg|csv))">')


@dataclass(frozen=True)
class Plate:
    """A figure. It is also saved as `figures/<name>.svg`."""

    name: str
    figure: Figure
    caption: str


@dataclass(frozen=True)
class Sheet:
    """A table. It is also saved as `tables/<name>.csv`.

    The page shows `shown` in its place, if given: fewer rows, say, or friendlier headers.
    A `folded` table opens on a click.
    """

    name: str
    frame: pd.DataFrame
    caption: str
    shown: pd.DataFrame | None = None
    folded: bool = False


@dataclass(frozen=True)
class Heading:
    """A heading inside a section."""

    text: str


Item = str | Table | Heading | Plate | Sheet | Verdict


@dataclass(frozen=True)
class Section:
    """A part of the report. A `banner` is a notice at its top, such as that data are simulated."""

    title: str
    items: Sequence[Item]
    banner: str = ""


def check_folder(out: Path) -> None:
    """Refuse a folder in which a report would replace files that no report wrote."""
    index = out / "index.html"
    if index.is_file() and _SIGNATURE.encode() in index.read_bytes()[:1000]:
        return
    if out.is_file() or any((out / name).exists() for name in ("index.html", "figures", "tables")):
        raise InputError(f"A report in {out} would replace your files. Choose another with --out.")


def _remove_earlier_files(out: Path) -> None:
    """What the last report linked to must not pass for part of the next."""
    if (index := out / "index.html").is_file():
        for link in _LINK.findall(index.read_text(encoding="utf-8")):
            (out / link).unlink(missing_ok=True)


def write_report(
    out: Path, *, title: str, lead: str, sections: Sequence[Section], banner: str = ""
) -> Path:
    """Write `out/index.html` and the files beside it, and return the page's path."""
    check_folder(out)
    items = [item for section in sections for item in section.items]
    drawings = {item.name: to_svg(item.figure) for item in items if isinstance(item, Plate)}

    def table(content: Table | pd.DataFrame) -> Markup:
        rows = content if isinstance(content, Table) else Table.from_frame(content)
        return scrolling(Markup(as_html([rows])))

    environment = Environment(
        loader=PackageLoader("inducta.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("report.html").render(
        title=title,
        lead=lead,
        banner=banner,
        sections=sections,
        version=inducta.__version__,
        kind=lambda item: type(item).__name__,
        table=table,
        picture=lambda p: picture(p.figure, p.caption, column=900, svg=drawings[p.name]),
    )
    _remove_earlier_files(out)
    # The page goes first: it marks the folder as a report's, even if the rest is interrupted.
    write_text(out / "index.html", page)
    for name, svg in drawings.items():
        write_text(out / "figures" / f"{name}.svg", svg)
    for sheet in items:
        if isinstance(sheet, Sheet):
            frame = sheet.frame.reset_index(drop=not any(sheet.frame.index.names))
            write_csv(frame, out / "tables" / f"{sheet.name}.csv")
    return out / "index.html"
