"""HTML that keeps a legible size on a narrow screen, where it scrolls and says so."""

from markupsafe import Markup
from matplotlib.figure import Figure

from inducta.report.style import to_data_url, to_svg

_LEAST_PIXELS_PER_INCH = 84  # Figures' smallest labels, of 8.5 points, then have 10 pixels.
# A percentage of padding refers to the content's width, so the cue has a height only if that
# overflows.
_BOX = Markup(
    '<div class="scrolling" tabindex="0" style="overflow: auto; container-type: inline-size">'
    '<div style="width: min-content; min-width: 100%">'
    '<div class="cue" style="position: relative; overflow: hidden; '
    'padding-top: clamp(0px, (100% - 100cqw - 1px) * 99, 26px)">'
    '<span style="position: absolute; top: 0; white-space: nowrap; color: #00659e; '
    'font-size: 13px; font-weight: 600">Scroll sideways for more →</span></div>{}</div></div>'
)
_IMAGE = Markup(
    '<img alt="{}" style="display: block; width: 100%; min-width: {:.0f}px; max-width: {:.0f}px; '
    'background: #fff" src="{}">'
)


def scrolling(html: Markup) -> Markup:
    """A box around a table or a picture. It needs no style sheet."""
    return _BOX.format(html)


def picture(figure: Figure, description: str, *, column: int, svg: str | None = None) -> Markup:
    """A figure, or its finished `svg`, that fits whole in the page's widest `column` of pixels."""
    legible = _LEAST_PIXELS_PER_INCH * figure.get_figwidth()
    source = to_data_url(svg or to_svg(figure))
    return scrolling(_IMAGE.format(description, min(legible, column), 1.4 * legible, source))
