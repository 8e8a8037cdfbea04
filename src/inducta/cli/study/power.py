"""`inducta study power`: how many participants and trials a study needs."""

import re
from typing import Annotated

import typer

from inducta.cli import options
from inducta.cli.output import print_blocks, print_json, progress
from inducta.cli.study.planning_options import Account, Effects, Spreads, parse_sizes
from inducta.errors import InputError


def command(
    folder: options.StudyFolder,
    participants: Annotated[
        list[str] | None,
        typer.Option(metavar="LIST", help="Numbers of participants. [default: 10,20,40,80,160]"),
    ] = None,
    trials: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LIST", help="Numbers of trials each. [default: the study's, and half of it]"
        ),
    ] = None,
    account: Account = None,
    effect: Effects = None,
    spread: Spreads = None,
    simulations: Annotated[int, typer.Option(min=2, help="Cohorts of each size.")] = 400,
    alpha: Annotated[float, typer.Option(help="The level of the two-sided tests.")] = 0.05,
    target: Annotated[float, typer.Option(help="The power to aim for.")] = 0.8,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    plot: options.Plot = None,
    json: options.Json = False,
) -> None:
    """Simulate and analyse many cohorts, and give each effect's power with its Monte Carlo error.

    The figure goes to DIR/simulated/power.png, unless --plot names another file.

    Example: inducta study power my-study --participants 20,40,60 --trials 30,50 --effect n=3
    """
    from inducta import study, workflows
    from inducta.report.style import save
    from inducta.workflows import planning, simulation

    found = study.load_study(folder)
    people, lengths = _counts("participants", participants), _counts("trials", trials)
    effects, spreads = parse_sizes("effect", effect), parse_sizes("spread", spread)
    with progress("Simulating and refitting") as update:
        result = workflows.power(
            found.design,
            participants=people or planning.PARTICIPANTS,
            trials=lengths,
            account=account,
            effects=effects,
            spreads=spreads,
            simulations=simulations,
            alpha=alpha,
            target=target,
            rng=seed,
            workers=workers,
            scheduler=scheduler,
            progress=update,
        )
    plot = plot or found.folder / simulation.FOLDER / "power.png"
    save(result.plot(), plot)
    if json:
        print_json(result.to_dict() | {"plot": plot})
    else:
        print_blocks(result.summary())
        print(f"\nWrote {plot}")


def _counts(flag: str, texts: list[str] | None) -> list[int] | None:
    if not texts:
        return None
    words = re.split(r"[,;\s]+", " ".join(texts).strip(",; "))
    if not all(re.fullmatch("[1-9][0-9]{0,8}", word) for word in words):
        raise InputError(
            f"--{flag} takes whole numbers, such as 20,40,60, not {' '.join(texts)!r}."
        )
    return [int(word) for word in words]
