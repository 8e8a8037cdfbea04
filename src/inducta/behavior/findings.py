"""The base of what an analysis or a fit found."""

from __future__ import annotations

from typing import TYPE_CHECKING

from inducta.display import Result, Verdict

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from inducta.report.page import Section


class Findings(Result):
    """A result that can fill a report. A subclass defines `summary`, and the rest if it likes.

    Example:
        >>> from inducta import behavior
        >>> class Count(behavior.Findings):
        ...     def summary(self):
        ...         return ["Everyone counted."]
        >>> Count().headlines()
        ['Everyone counted.']
    """

    def headlines(self) -> list[str | Verdict]:
        """What a report opens with."""
        sentences = [block for block in self.summary() if isinstance(block, str)]
        return [*sentences[:1]]

    def sections(self) -> list[Section]:
        """The body of a report."""
        from inducta.report.page import Plate, Section

        figure = self.plot()
        plates = [] if figure is None else [Plate("results", figure, "The results at a glance.")]
        return [Section("Results", [*self.summary(), *plates])]

    def plot(self) -> Figure | None:
        """The one figure that says most."""
        return None

    def files(self) -> dict[str, str]:
        """The text of any further files to keep beside a report, by name."""
        return {}
