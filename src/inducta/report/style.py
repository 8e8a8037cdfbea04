"""The one style of all figures: colours that colour-blind readers tell apart, doubled by dashes."""

import io
from base64 import b64encode
from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import matplotlib
from cycler import cycler
from matplotlib.figure import Figure

from inducta.files import writing

# The palette of Okabe and Ito.
BLUE, VERMILION, GREEN = "#0072B2", "#D55E00", "#009E73"
ORANGE, PURPLE, SKY = "#E69F00", "#CC79A7", "#56B4E9"
INK, GREY, PALE = "#1F2933", "#6B7480", "#E4E7EB"
COLORS = [BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY]
DASHES = ["-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 2))]
MARKERS = ["o", "s", "^", "D", "v", "P"]

_RC: Any = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.prop_cycle": cycler(color=COLORS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "figure.constrained_layout.use": True,
    "font.size": 9.5,
    "grid.color": PALE,
    "legend.fontsize": 8.5,
    "legend.frameon": False,
    "lines.linewidth": 1.7,
    "savefig.dpi": 160,
    "svg.hashsalt": "inducta",
    "text.color": INK,
    "xtick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.color": GREY,
    "ytick.labelcolor": INK,
}

P = ParamSpec("P")
R = TypeVar("R")


def styled(draw: Callable[P, R]) -> Callable[P, R]:
    """Draw in the house style, and leave the caller's Matplotlib settings alone."""

    @wraps(draw)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R:
        with matplotlib.rc_context(_RC):
            result = draw(*args, **kwargs)
        if isinstance(result, Figure):
            # Without pyplot, Jupyter would show a figure as a line of text.
            vars(result)["_repr_svg_"] = partial(to_svg, result)
        return result

    return wrapper


def literal(text: object) -> str:
    """A user's text as a label, in which a dollar sign does not start a formula."""
    return str(text).replace("$", r"\$")


@styled
def mark_simulated(figure: Figure) -> Figure:
    """Say so on the figure itself, which may travel without its report."""
    figure.suptitle("Simulated participants", x=0.995, ha="right", size=8.5, color=VERMILION)
    return figure


def binned(x: Any, bins: int = 20) -> Any:
    """Groups of a column's rows to average: by value if there are few, or else by quantile."""
    import pandas as pd

    return x if x.nunique() <= 4 * bins else pd.qcut(x, bins, labels=False, duplicates="drop")


@styled
def to_svg(figure: Figure) -> str:
    """The figure as an SVG document."""
    buffer = io.StringIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()


def to_data_url(svg: str) -> str:
    """An SVG document as an image's address, so that a page needs no other file."""
    return f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"


@styled
def save(figure: Figure, path: str | Path) -> None:
    """Write the figure in the format that the name ends in."""
    with writing(Path(path)) as draft:
        figure.savefig(draft)
