"""The report of an analysis. If it is of simulated participants, every part of it says so."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Protocol

from matplotlib.figure import Figure

from inducta.errors import InputError
from inducta.files import write_text
from inducta.report.page import Item, Plate, Section, Sheet, write_report
from inducta.report.style import mark_simulated


class Analysis(Protocol):
    """What `workflows.analyze` and `workflows.fit` return."""

    @property
    def title(self) -> str: ...
    @property
    def lead(self) -> str: ...
    @property
    def banner(self) -> str: ...
    def sections(self) -> list[Section]: ...
    def files(self) -> dict[str, str]: ...
    def plot(self) -> Figure: ...


def analysis_sections(analysis: Analysis, prefix: str = "study-") -> list[Section]:
    """The report's sections. The names of their figures and tables start with `prefix`."""
    banner = analysis.banner
    return [
        Section(part.title, [_finish(item, prefix, bool(banner)) for item in part.items], banner)
        for part in analysis.sections()
    ]


def write_analysis(analysis: Analysis, out: str | Path, *, prefix: str = "study-") -> Path:
    """Write `out/index.html` with its tables and figures, and return the page's path."""
    out, files = Path(out), analysis.files()
    for name in files:
        if (out / name).exists() and not (out / "index.html").exists():
            raise InputError(f"This would replace {out / name}. Choose another with --out.")
    page = write_report(
        out,
        title=f"{analysis.title} (simulated)" if analysis.banner else analysis.title,
        lead=analysis.lead,
        sections=analysis_sections(analysis, prefix),
    )
    for name, text in files.items():
        write_text(out / name, text)
    return page


def analysis_figure(analysis: Analysis) -> Figure:
    """The one figure that says most about the task."""
    return analysis.plot()


def _finish(item: Item, prefix: str, simulated: bool) -> Item:
    if isinstance(item, Plate):
        figure = mark_simulated(item.figure) if simulated else item.figure
        return replace(item, name=prefix + item.name, figure=figure)
    if isinstance(item, Sheet):
        frame = item.frame.assign(simulated=True) if simulated else item.frame
        shown = item.frame if item.shown is None else item.shown
        return replace(item, name=prefix + item.name, frame=frame, shown=shown)
    return item
