"""What `inducta numbers` prints, for each kind of question."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from inducta.cli.output import print_blocks, print_json
from inducta.display import Block, Table


def _print(above: list[Block], chart: dict[str, Any] | None, below: list[Block]) -> None:
    from inducta.concepts.chart import bar_chart

    print_blocks(above)
    if chart:
        print(f"\n{bar_chart(**chart, width=shutil.get_terminal_size((80, 24)).columns)}")
    if below:
        print()
        print_blocks(below)


def _draw(path: Path | None, figure: Callable[[], Any]) -> None:
    if path is not None:
        from inducta.report import style

        style.save(figure(), path)


def _likeliest(profile: Any, items: Any, shown: Any, count: int) -> list[Any]:
    from inducta.concepts.parts import largest

    ranked = (items[i] for i in largest(profile.round(12), count + len(shown)))
    return [item for item in ranked if item not in shown][:count]


def show_belief(
    belief: Any, targets: list[Any], top: int, plot: Path | None, as_json: bool
) -> None:
    _draw(plot, belief.plot)
    if as_json:
        print_json(belief.to_dict(top, targets))
        return
    items, profile = belief.items, belief.p_member()
    given = {"examples": belief.examples, "negatives": belief.negatives}
    chart = None
    if isinstance(items, range):
        chart = {"profile": profile, "items": items, "title": "p_member", **given}
    shown = {*belief.examples, *belief.negatives}
    chosen = targets or _likeliest(profile, items, shown, 5 if chart else 20)
    below: list[Block] = []
    if chosen:
        rows = list(zip(chosen, belief.p_member(chosen), belief.p_next(chosen), strict=True))
        title = "" if targets else "Most probable other members"
        below.append(Table(["target", "p_member", "p_next"], rows, title))
    note = "p_member: it belongs to the concept. p_next: it is the next one drawn."
    for item, bits, _ in belief.questions():
        note += f"\nBest question: does {item} belong? Its answer gives {bits:.2g} bit (1 at most)."
    _print(belief.summary(top), chart, [*below, note])


def show_people(
    answer: Any, targets: list[int], top: int, plot: Path | None, as_json: bool
) -> None:
    profile = answer.p_yes()
    items, examples = range(1, len(profile) + 1), tuple(answer.examples)
    if plot is not None:
        from inducta.report.figures.numbers import profile_figure

        label = "People say yes (p_yes)"
        _draw(plot, lambda: profile_figure(profile, examples=examples, label=label))
    if as_json:
        print_json(
            {"model": answer.model, "examples": examples, "p_no_rule": answer.p_no_rule}
            | {"top": [row._asdict() for row in answer.best(top)]}
            | {"targets": [row._asdict() for row in answer.reasons(targets)]}
            | {"items": list(items), "p_yes": profile}
        )
        return
    blocks = answer.summary(top, targets or None)
    chart = {"profile": profile, "items": items, "title": "p_yes", "examples": examples}
    _print(blocks[:2], chart, blocks[2:])


def show_curve(
    curve: Any, model: str, concept: str | None, plot: Path | None, as_json: bool
) -> None:
    subject = concept or "a concept drawn from its own prior"
    if plot is not None:
        from inducta.concepts.figures import curve_figure

        _draw(plot, lambda: curve_figure({model: curve}, title=f"Learning {subject}"))
    if as_json:
        print_json({"model": model, "concept": concept, "learning_curve": curve})
        return
    print_blocks(
        [
            f"How the {model} model learns {subject}, by simulation.",
            Table.from_frame(curve),
            "error: the mean squared gap between p_member and the truth (1 or 0) after n examples.",
        ]
    )


def show_disagreements(found: Any, plot: Path | None, as_json: bool) -> None:
    _draw(plot, found.plot)
    if as_json:
        print_json(found)
        return
    print_blocks(found.summary())
    if isinstance(found.items[0], int):
        print("\nTo show these in a numbers study, put this under [design] in its study.toml:\n")
        print(found.to_toml())
