"""`inducta numbers`: what to conclude from a few examples of a concept."""

import re
import sys
import warnings
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from inducta import concepts
from inducta.cli import numbers_output, options
from inducta.cli.output import progress
from inducta.errors import InputError, choose

MODELS = ("classroom", "tenenbaum", "grammar", "human")
_MAX_FILE = 20_000_000


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Take -3 for a number, and refuse `2 4 --not 6 10`, where 10 could be either kind."""
        rest = super().parse_args(ctx, [f" {a}" if re.match(r"-\d", a) else a for a in args])
        for i, flag in enumerate(args):
            after = (
                list(takewhile(lambda arg: not arg.startswith("-"), args[i + 2 :]))
                if flag in ("--not", "--target")
                else []
            )
            if 0 < len(after) < len(ctx.params["examples"] or ()):
                raise InputError(
                    f"{after[0]!r} could be an example or belong to {flag}. Write "
                    f"{flag} {args[i + 1].rstrip(',')},{after[0]} or keep the examples together."
                )
        return rest


SETTINGS = {"cls": _Command}


def _option(*names: str, help: str, metavar: str | None = None, **limits: Any) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, show_default=False, **limits)


def command(
    examples: Annotated[
        list[str] | None,
        typer.Argument(help="Members of the concept: 2 4 8 or 2,4,8. None gives the prior."),
    ] = None,
    negatives: Annotated[
        list[str] | None, _option("--not", metavar="ITEMS", help="Negative examples: 6 or 6,10.")
    ] = None,
    target: Annotated[
        list[str] | None, _option(metavar="ITEMS", help="What to ask about: 12 or 12,16.")
    ] = None,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="Hypotheses to show.")] = 5,
    model: Annotated[
        str | None,
        _option(
            metavar="M",
            help="classroom (default), tenenbaum, grammar, human, or the model.json of a fit.",
        ),
    ] = None,
    space: Annotated[
        Path | None, _option(metavar="FILE", help="Your own concepts, from a TOML file.")
    ] = None,
    feature: Annotated[
        list[str] | None,
        _option(
            metavar="NAME=VALUES",
            help="Learn about objects with this feature: shape=circle,square. Repeatable. "
            "Names alone, as in a,b,c, are yes-or-no features.",
        ),
    ] = None,
    max_length: Annotated[
        int | None, _option(metavar="N", help="With --feature: the longest formula to consider.")
    ] = None,
    math_prior: Annotated[
        float | None,
        _option(metavar="P", help="The prior on rules, λ: 0.8 for classroom, otherwise 0.5."),
    ] = None,
    max_number: Annotated[
        int | None, _option(metavar="N", help="The largest number: 100, or up to 1000000.")
    ] = None,
    depth: Annotated[
        int | None, _option(metavar="N", help="Operations in a grammar concept (default 2).")
    ] = None,
    sampling: Annotated[
        str | None, _option(metavar="KIND", help="strong (default) or weak.")
    ] = None,
    replacement: Annotated[
        bool | None, _option("--replacement/--no-replacement", help="Whether repeats count.")
    ] = None,
    outlier_rate: Annotated[
        float | None, _option(metavar="P", help="The chance that an example is an outlier.")
    ] = None,
    curve: Annotated[
        int | None,
        _option(metavar="N", min=1, max=1000, help="Print the learning curve up to N examples."),
    ] = None,
    concept: Annotated[
        str | None, _option(metavar="RULE", help="With --curve: the concept to learn.")
    ] = None,
    trials: Annotated[
        int | None, _option(metavar="N", help="With --curve: simulated trials (default 1000).")
    ] = None,
    versus: Annotated[
        str | None,
        _option(metavar="M|FILE", help="Find --top example sets that this model reads otherwise."),
    ] = None,
    set_size: Annotated[
        int | None, _option(metavar="N", help="With --versus: examples in a set (default 3).")
    ] = None,
    seed: options.Seed = 0,
    plot: options.Plot = None,
    as_json: options.Json = False,
) -> None:
    """Infer a concept from examples: the number game.

    Prints the most probable hypotheses, the probability that each number belongs to the concept
    (p_member) and that it is drawn next (p_next), and the best number to ask about.

    Example: inducta numbers 2 4 8 --target 12
    """
    game = {"math_prior": math_prior, "max_number": max_number, "depth": depth}
    assumed = {"sampling": sampling, "replacement": replacement, "outlier_rate": outlier_rate}
    asked = {"examples": examples, "not": negatives, "target": target}
    if space is not None:
        _refuse("--space", model=model, feature=feature, **game)
    elif feature:
        _refuse("--feature", model=model, **game)
    elif _of_people(model):
        _refuse(f"--model {model}", **game, **assumed, curve=curve, **{"not": negatives})
    if curve is None:
        _refuse("a run without --curve", concept=concept, trials=trials)
    if versus is None:
        _refuse("a run without --versus", set_size=set_size)
    if feature:
        formulas = concepts.Formulas(max_length=max_length)
        learner: Any = concepts.Space(_objects(feature), [formulas], name="formulas")
        learner = learner.assuming(**assumed)
    else:
        _refuse("a run without --feature", max_length=max_length)
        learner = _load(space or model or "classroom", game, assumed)

    if curve is not None:
        _refuse("--curve", versus=versus, **asked)
        sizes = (
            range(curve + 1) if curve <= 20 else {0, *(round(curve ** (i / 16)) for i in range(17))}
        )
        with (
            progress("Simulating") as update,
            warnings.catch_warnings(action="always", category=UserWarning),
        ):
            warnings.showwarning = _print_warning
            frame = concepts.learning_curve(
                learner,
                sorted(sizes),
                concept=concept,
                trials=1000 if trials is None else trials,
                rng=seed,
                progress=update,
            )
        numbers_output.show_curve(frame, learner.name, concept, plot, as_json)
    elif versus is not None:
        _refuse("--versus", **asked)
        source = Path(versus) if versus.lower().endswith(".toml") else versus
        other = _load(source, {"max_number": max_number}, {})
        with progress("Searching") as update:
            found = concepts.disagreements(
                learner,
                other,
                size=3 if set_size is None else set_size,
                count=top,
                rng=seed,
                progress=update,
            )
        numbers_output.show_disagreements(found, plot, as_json)
    elif _of_people(model):
        answer = learner.observe(_items(concepts.parse_examples, examples))
        targets = _items(concepts.parse_examples, target)
        numbers_output.show_people(answer, targets, top, plot, as_json)
    else:
        belief = learner.observe(
            _items(learner.parse, examples), negatives=_items(learner.parse, negatives)
        )
        numbers_output.show_belief(belief, _items(learner.parse, target), top, plot, as_json)


def _refuse(context: str, **given: Any) -> None:
    for name, value in given.items():
        if value is not None:
            what = "the examples" if name == "examples" else f"--{name.replace('_', '-')}"
            raise InputError(f"There is no use for {what} in {context}. Leave one of them out.")


def _print_warning(message: Any, *_: Any, **__: Any) -> None:
    print(f"{message} Set their number with --trials.", file=sys.stderr)


def _of_people(model: str | None) -> bool:
    return model is not None and (model == "human" or model.lower().endswith(".json"))


def _load(source: str | Path, game: dict[str, Any], assumed: dict[str, Any]) -> Any:
    """A model by its name or its fit's file (text), or a concept file (a path)."""
    if isinstance(source, str) and _of_people(source):
        from inducta import behavior

        return behavior.human_numbers() if source == "human" else behavior.NumberModel.load(source)
    if isinstance(source, str):
        choose("model", source, MODELS)
        given = {name: value for name, value in game.items() if value is not None}
        return concepts.number_game(source, **given).assuming(**assumed)
    with source.open("rb") as file:
        data = file.read(_MAX_FILE + 1)
    try:
        if len(data) > _MAX_FILE:
            raise InputError(f"A concept file is limited to {_MAX_FILE // 10**6} MB.")
        loaded = concepts.parse_space(data.decode("utf-8"), name=source.stem)
    except UnicodeDecodeError:
        raise InputError(
            f"{source} is not UTF-8 text, as TOML must be. Save it as UTF-8."
        ) from None
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    return loaded.assuming(**assumed)


def _objects(flags: list[str]) -> Any:
    features: dict[str, list[str]] = {}
    for flag in flags:
        name, equals, values = flag.partition("=")
        for each in [name] if equals else name.split(","):
            if each.strip() in features:
                raise InputError(f"The feature {each.strip()!r} is given twice.")
            features[each.strip()] = values.split(",") if equals else ["0", "1"]
    return concepts.Objects(features)


def _items(parse: Any, texts: list[str] | None) -> list[Any]:
    return [item for text in texts or [] for item in parse(text)]
