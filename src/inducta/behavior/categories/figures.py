"""People's learning curves beside those of the models."""

import pandas as pd
from matplotlib.figure import Figure

from inducta.behavior.categories.curves import PEOPLE
from inducta.behavior.categories.shepard import ROMAN
from inducta.report.style import COLORS, DASHES, MARKERS, literal, styled

_MOST_PROBLEMS = 12


@styled
def curves_figure(curves: pd.DataFrame) -> Figure:
    """A panel for people and for each model, with a curve for each of up to 12 problems."""
    sources, problems = curves["source"].unique(), curves["problem"].unique()[:_MOST_PROBLEMS]
    columns = len(sources) if len(sources) <= 3 else 2
    rows = -(-len(sources) // columns)
    figure = Figure(figsize=(max(5.5, 0.6 + 2.7 * columns), 0.7 + 3 * rows))
    panels = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    for axes, source in zip(panels, sources, strict=False):
        for i, problem in enumerate(problems):
            curve = curves[(curves["source"] == source) & (curves["problem"] == problem)]
            x, y, se, color = curve["trials"], curve["error"], curve["se"], COLORS[i % 6]
            look = {"marker": MARKERS[i % 6], "linestyle": DASHES[(i + i // 6) % 6]}
            name = literal(ROMAN.get(problem, problem)[:40])
            axes.plot(x, y, color=color, markersize=3.5, linewidth=1.3, label=name, **look)
            if source == PEOPLE:
                axes.fill_between(x, y - se, y + se, color=color, alpha=0.15, linewidth=0)
        axes.set_title("People ± SE" if source == PEOPLE else literal(source))
        axes.set(xlabel="Trials", ylabel="Share of errors")
        axes.grid(axis="y")
        axes.label_outer()
    for axes in panels[len(sources) :]:
        axes.remove()
    panels[0].set(xlim=(0, None), ylim=(0, None))
    if len(problems) > 1:
        handles, names = panels[0].get_legend_handles_labels()
        across = 6 if max(map(len, names)) < 10 else 2
        figure.legend(handles, names, title="Problem", loc="outside lower center", ncols=across)
    return figure
