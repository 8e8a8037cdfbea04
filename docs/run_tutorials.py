"""A MkDocs hook that runs each tutorial's cells, and shows what they print and draw."""

import ast
import contextlib
import io
import re
import tempfile
from html import escape
from pprint import pformat

from matplotlib.figure import Figure

from inducta.display import Result, as_html
from inducta.report.style import to_data_url, to_svg

_CELL = re.compile(r"^```python \{\.marimo\}\n(.*?)^```", re.DOTALL | re.MULTILINE)


def on_page_markdown(markdown: str, **_: object) -> str:
    namespace: dict = {}

    def with_output(cell: re.Match[str]) -> str:
        statements, printed = ast.parse(cell[1]).body, io.StringIO()
        last = statements.pop().value if isinstance(statements[-1], ast.Expr) else None
        with contextlib.redirect_stdout(printed):
            exec(compile(ast.Module(statements, []), "cell", "exec"), namespace)
            value = last and eval(compile(ast.Expression(last), "cell", "eval"), namespace)
        shown = [_html(item) for item in (printed.getvalue() or None, value) if item is not None]
        output = f'\n\n<div class="result">{"".join(shown)}</div>' if shown else ""
        return f"```python\n{cell[1]}```{output}"

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        return _CELL.sub(with_output, markdown)


def _html(value: object) -> str:
    if isinstance(value, Figure):
        return f'<img alt="The figure that this code draws" src="{to_data_url(to_svg(value))}">'
    if isinstance(value, Result):
        return as_html(value.summary())
    if hasattr(value, "to_html"):
        return value.to_html(border=0, max_rows=12).replace(' class="dataframe"', "")
    return f"<pre>{escape(value if isinstance(value, str) else pformat(value))}</pre>"
