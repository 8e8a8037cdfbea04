"""`inducta study simulate`: a seeded cohort of simulated participants."""

from pathlib import Path
from typing import Annotated

import typer

from inducta.cli import options
from inducta.cli.output import print_blocks, print_json, print_result, progress
from inducta.cli.study.planning_options import Account, Effects, Spreads, parse_sizes
from inducta.errors import InputError, choose


def command(
    folder: options.StudyFolder,
    participants: Annotated[int, typer.Option(min=1, help="The size of a cohort.")] = 47,
    account: Account = None,
    effect: Effects = None,
    spread: Spreads = None,
    out: options.Out = None,
    format: Annotated[
        str | None, typer.Option(metavar="NAME", help="csv (the default), psych-ds or xlsx.")
    ] = None,
    recovery: Annotated[
        int | None,
        typer.Option(
            min=1,
            metavar="COHORTS",
            help="Write nothing. Simulate this many cohorts from each of the task's accounts, and "
            "count how often the analysis finds the true one.",
        ),
    ] = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    plot: options.Plot = None,
    json: options.Json = False,
) -> None:
    """Simulate responses to the study's own stimuli, to try the analysis before anyone takes part.

    The cohort is written as an export under DIR/simulated/, with every row marked as simulated.
    It never enters the study's database.

    Example: inducta study simulate my-study --participants 30 --account learned-kernel
    """
    from inducta import study, workflows
    from inducta.workflows.simulation import free_folder

    found = study.load_study(folder)
    if recovery is None:
        _refuse("with", workers=workers, scheduler=scheduler, plot=plot)
        format = choose("format", format or "csv", ("csv", "psych-ds", "xlsx"))
        effects, spreads = parse_sizes("effect", effect), parse_sizes("spread", spread)
        cohort = workflows.simulate(
            found.design,
            participants=participants,
            account=account,
            effects=effects,
            spreads=spreads,
            rng=seed,
        )
        written: Path = cohort.save(out or free_folder(found.folder, cohort.account), format=format)
        if json:
            print_json(cohort.to_dict() | {"folder": written})
        else:
            print_blocks(cohort.summary())
            print(f"\nWrote {written}\nNext: inducta study analyze {written}")
        return

    _refuse("without", account=account, effect=effect, spread=spread, out=out, format=format)
    with progress("Simulating and comparing") as update:
        result = workflows.recover_accounts(
            found.design,
            participants=participants,
            cohorts=recovery,
            rng=seed,
            workers=workers,
            scheduler=scheduler,
            progress=update,
        )
    if plot is not None:
        from inducta.report.style import save

        save(result.plot(), plot)
    print_result(result, as_json=json)


def _refuse(when: str, **flags: object) -> None:
    for flag, value in flags.items():
        if value is not None:
            raise InputError(f"--{flag} applies only {when} --recovery. Leave it out.")
