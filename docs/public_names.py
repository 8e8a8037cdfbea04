"""A MkDocs hook that lists each namespace's public names, which load lazily and so hide from it."""

import re
from importlib import import_module


def on_page_markdown(markdown: str, **_: object) -> str:
    def section(match: re.Match[str]) -> str:
        module = import_module(match[1])
        names = sorted(module.__all__, key=lambda name: (name[0].isupper(), name))
        short = match[1].removeprefix("inducta.")
        entries = (
            f"::: {match[1]}.{name}\n    options:\n      toc_label: {short}.{name}"
            + ("\n      inherited_members: true" if name == "MixedFit" else "")
            for name in names
        )
        return "\n\n".join([f"## {match[1]}", module.__doc__ or "", *entries])

    return re.sub(r"<!-- names of ([\w.]+) -->", section, markdown)
