"""A MkDocs hook that runs each tutorial's cells, and shows what they print and draw."""

import ast
import contextlib
import io
import re
import tempfile
from html import escape
from pprint import pformat

import pandas as pd
from markupsafe import Markup
from matplotlib.figure import Figure

from inducta.display import Result, Table, as_html
from inducta.report.scrolling import picture, scrolling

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
        return picture(value, "The figure that this code draws", column=640)
    if isinstance(value, Result):
        blocks = value.summary()
    elif isinstance(value, pd.DataFrame):
        blocks = [Table.from_frame(value)]
    else:
        text = value if isinstance(value, str) else pformat(value, sort_dicts=False)
        return f'<pre style="white-space: pre-wrap">{escape(text)}</pre>'
    parts = [(Markup(as_html([block])), isinstance(block, Table)) for block in blocks]
    return "".join(scrolling(html) if is_table else html for html, is_table in parts)
