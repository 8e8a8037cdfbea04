"""`inducta curve`: how fast a Gaussian-process learner learns."""

from __future__ import annotations

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import product
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from typer import Option

from inducta import functions
from inducta.cli import options
from inducta.cli.output import print_blocks, print_json, progress
from inducta.display import Table
from inducta.errors import InputError
from inducta.files import run_file
from inducta.functions.curves import curve_columns

_SIZES = "1,2,5,10,20,50,100"
_WORTH_ANNOUNCING = 5.0  # seconds


@options.reads_tables
def command(
    order: Annotated[
        list[int] | None, Option(metavar="S", help="Matérn order; 1 is roughest.  [default: 2]")
    ] = None,
    nu: Annotated[
        list[float] | None, Option(metavar="V", help="Matérn ν, for any smoothness.")
    ] = None,
    length_scale: Annotated[
        float | None, Option(metavar="L", help="The Matérn length scale.  [default: 1]")
    ] = None,
    variance: Annotated[
        float | None, Option(metavar="V", help="The Matérn signal variance.  [default: 1]")
    ] = None,
    kernel: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help='Any kernel, such as "linear + periodic(period=2)".'),
    ] = None,
    kernel_file: Annotated[
        Path | None,
        Option(metavar="FILE.py", help="Run this file, so that --kernel can name its kernels."),
    ] = None,
    noise_variance: Annotated[
        list[float] | None, Option(metavar="V", help="The variance of the noise.  [default: 0.1]")
    ] = None,
    n: Annotated[
        list[str] | None,
        Option("--n", "-n", metavar="SIZES", help=f"Such as 10,20 or 1-100.  [default: {_SIZES}]"),
    ] = None,
    inputs: Annotated[
        str | None,
        Option(
            metavar="DENSITY",
            help='"uniform(0,10)", the default; "normal(0,1)"; or "empirical(1,2,4)".',
        ),
    ] = None,
    inputs_file: Annotated[
        Path | None, Option(metavar="FILE", help="Draw inputs from the rows of this table.")
    ] = None,
    x: Annotated[
        list[str] | None, Option(metavar="COL", help="A column of --inputs-file to use.")
    ] = None,
    design: Annotated[
        list[str] | None, Option(metavar="NAME", help="random (default), equidistant or directed.")
    ] = None,
    method: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="simulate (default), opper-vivarelli, sollich-lc, sollich-uc or power-law.",
        ),
    ] = None,
    trials: Annotated[int, Option(metavar="N", help="Random designs to average.")] = 10_000,
    include_noise: Annotated[
        bool, Option("--include-noise", help="Add the noise of the new observation.")
    ] = False,
    learner: Annotated[
        str | None, Option(metavar="TEXT", help="The kernel that the learner wrongly assumes.")
    ] = None,
    learner_noise_variance: Annotated[
        float | None, Option(metavar="V", help="The noise that the learner wrongly assumes.")
    ] = None,
    at: Annotated[
        str | None,
        Option(metavar="X,X,…", help="Instead of a curve, the error after these inputs."),
    ] = None,
    eigenvalues: Annotated[
        int | None, Option(metavar="COUNT", help="Instead of a curve, the kernel's spectrum.")
    ] = None,
    seed: options.Seed = 0,
    plot: options.Plot = None,
    json: options.Json = False,
    **reading: Any,
) -> None:
    """The error to expect after n examples of a function.

    To compare curves, repeat --order, --nu, --kernel, --noise-variance, --design or --method.

    Example: inducta curve --order 1 --order 3 --noise-variance 0.1 --n 10,20,50
    """
    if kernel_file is not None:
        _define_kernels(kernel_file)
    kernels = _kernels(order, nu, kernel, length_scale=length_scale, variance=variance)
    density, dropped, left_out = _density(inputs, inputs_file, x, reading)
    answer: dict[str, Any] = {"inputs": repr(density), "dropped_rows": dropped}
    answer["left_out"] = left_out
    where = " ".join([f"Inputs: {density}.", *map(str, left_out)])
    if eigenvalues is not None:
        _alone("--eigenvalues", n=n, design=design, method=method, at=at, learner=learner)
        noises = {"noise_variance": noise_variance, "include_noise": include_noise or None}
        _alone("--eigenvalues", learner_noise_variance=learner_noise_variance, **noises)
        _spectra(kernels, density, eigenvalues, answer, where, plot, json)
        return
    if at is not None:
        _alone("--at", n=n, design=design, method=method)

    assumed = None if learner is None else functions.make_kernel(learner)
    axes: list[Any] = [
        list(kernels),
        noise_variance or [0.1],
        _words(design, "random"),
        _words(method, "simulate"),
    ]
    axes = [list(dict.fromkeys(values)) for values in axes]
    sizes = _sizes(_words(n, _SIZES))
    curves: list[dict[str, Any]] = []
    frames, common = {}, ""
    for name, noise, how, by in product(*axes):
        gp = functions.GP(kernels[name], noise_variance=noise)
        mind = functions.GP(
            assumed or gp.kernel,
            noise_variance=noise if learner_noise_variance is None else learner_noise_variance,
        )
        how = how if at is None else "given"
        words = [name, f"noise variance {noise:g}", f"{how} design", by]
        label = ", ".join(w for w, values in zip(words, axes, strict=True) if len(values) > 1)
        common = ", ".join(
            w for w, values in zip(words, axes, strict=True) if len(values) == 1 and w != "simulate"
        )
        if at is not None:
            given = _words([at], "")
            error = functions.generalization_error(gp, given, inputs=density, learner=mind)
            frame = {"n": np.array([len(given)]), "error": np.array([error]), "se": np.zeros(1)}
        else:
            with _watching(label or "Simulating", by == "simulate") as update:
                frame = curve_columns(gp, sizes, density, how, by, trials, mind, seed, update)
        if include_noise:
            frame["error"] += noise
        frames[label or "error"] = frame
        curves.append(
            {**_settings(gp), "learner": None if mind == gp else _settings(mind)}
            | {"design": how, "method": by, **frame, "warnings": []}
        )

    title = common[:1].upper() + common[1:]
    if plot:
        import pandas as pd

        from inducta.report.figures.curves import curves_figure
        from inducta.report.style import save

        drawn = {label: pd.DataFrame(frame) for label, frame in frames.items()}
        save(curves_figure(drawn, title=title, include_noise=include_noise), plot)
    if json:
        print_json(answer | {"include_noise": include_noise, "trials": trials, "curves": curves})
        return
    beliefs = [repr(assumed)] if assumed else []
    if learner_noise_variance is not None:
        beliefs.append(f"noise variance {learner_noise_variance:g}")
    lead = [f"{title}." if title else "", where]
    lead += [f"The learner assumes {' and '.join(beliefs)}."] if beliefs else []
    note = f"Mean squared error at a new input, {'with' if include_noise else 'without'} its noise."
    if any(frame["se"].any() for frame in frames.values()):
        note += f" se is the standard error over {trials:,} random designs."
    print_blocks([" ".join(lead).strip(), *_tables(frames), note])


def _alone(flag: str, **others: Any) -> None:
    for name, value in others.items():
        if value is not None:
            other = name.replace("_", "-")
            raise InputError(f"--{other} does not apply to {flag}. Leave one of them out.")


def _define_kernels(path: Path) -> None:
    if path.suffix != ".py" or not path.is_file():
        raise InputError(f"--kernel-file needs a Python file, and {path} is none.")
    try:
        run_file(path)
    except Exception as error:
        raise InputError(f"{path} raised {type(error).__name__}: {error}") from error


@contextmanager
def _watching(label: str, slow: bool) -> Iterator[Callable[[int, int], None]]:
    """Yield `update(done, total)`, which moves a terminal's bar and announces a long wait once."""
    first: tuple[float, int] | None = None  # The first report follows any compilation.
    announced = False

    def update(done: int, total: int) -> None:
        nonlocal first, announced
        if bar:
            bar(done, total)
        first = first or (time.monotonic(), done)
        spent = time.monotonic() - first[0]
        if spent > 1 and done > first[1] and not announced:
            announced, left = True, spent * (total - done) / (done - first[1])
            if left > _WORTH_ANNOUNCING:
                print(_announcement(label, left), file=sys.stderr, flush=True)

    with progress(label) if slow and sys.stderr.isatty() else nullcontext() as bar:
        yield update


def _announcement(label: str, seconds: float) -> str:
    wait = f"{seconds:.0f} seconds" if seconds < 100 else f"{seconds / 60:,.0f} minutes"
    return (
        f"{label}: this will take about {wait}. Fewer sizes (--n 10,100,1000) or --trials are "
        "faster, and --method sollich-lc is immediate for random designs."
    )


def _words(given: list[str] | None, default: str) -> list[str]:
    return re.findall(r"[^\s,;]+", ",".join(given or [default]).lower())


def _sizes(words: list[str]) -> list[int]:
    sizes: list[int] = []
    for word in words:
        match = re.fullmatch(r"(0|[1-9]\d{0,11})(?:(?:-|–|:|\.\.)(\d{1,12}))?", word)
        if not match or int(match[2] or match[1]) < int(match[1]):
            raise InputError(
                f"Cannot read {word!r} in --n. Write whole numbers: 10,20,1000 or 1-100."
            )
        sizes += range(int(match[1]), int(match[2] or match[1]) + 1)[:100_000]
    return sizes


def _kernels(
    orders: list[int] | None, nus: list[float] | None, texts: list[str] | None, **scales: Any
) -> dict[str, functions.Kernel]:
    """The kernels asked for, by label."""
    if texts and not (orders or nus):
        _alone("--kernel, which has its own settings", **scales)
    scales = {name: value for name, value in scales.items() if value is not None}
    suffix = "".join(f", {name.replace('_', ' ')} {value:g}" for name, value in scales.items())
    found: dict[str, functions.Kernel] = {}
    for order in orders or ([] if nus or texts else [2]):
        found[f"Matérn order {order}{suffix}"] = functions.Matern(order, **scales)
    for nu in nus or []:
        found[f"Matérn ν = {nu:g}{suffix}"] = functions.Matern(nu=nu, **scales)
    return found | {text: functions.make_kernel(text) for text in texts or []}


def _density(
    text: str | None,
    path: Path | None,
    names: list[str] | None,
    reading: dict[str, Any],
) -> tuple[functions.Density, int, list[Any]]:
    """The input density, how many of its file's rows were incomplete, and all that was left out."""
    if path is None:
        _alone("a density that is not from --inputs-file", x=names, **reading)
        return functions.make_density(text or "uniform"), 0, []
    _alone("--inputs-file", inputs=text)

    from inducta import tables

    frame = tables.read_table(path, **reading)
    if not names and len(frame.columns) > 1:
        raise InputError(f"Name the inputs with --x. The columns: {', '.join(frame.columns)}.")
    columns = [tables.find_column(frame, name) for name in names or frame.columns]
    rows = np.column_stack([tables.numbers(frame, column) for column in columns])
    missing = np.isnan(rows).any(axis=1)
    return functions.Empirical(rows[~missing]), int(missing.sum()), tables.left_out(frame, missing)


def _settings(gp: functions.GP) -> dict[str, Any]:
    return {"kernel": gp.kernel.to_settings(), "noise_variance": gp.noise_variance}


def _tables(frames: dict[str, Any]) -> list[Any]:
    """The curves side by side. Labels too long for a header become numbers with a key."""
    keyed = sum(max(len(name), 9) + 2 + 9 * f["se"].any() for name, f in frames.items()) > 90
    columns, key = {"n": next(iter(frames.values()))["n"]}, []
    for index, (label, frame) in enumerate(frames.items(), start=1):
        key.append((f"({index})", label))
        columns[f"({index})" if keyed else label] = frame["error"]
        if frame["se"].any():
            columns["se" + " " * index] = [float(f"{se:.2g}") for se in frame["se"]]
    table = Table([name.strip() for name in columns], list(zip(*columns.values(), strict=True)))
    return [table, "\n".join(" ".join(pair) for pair in key)] if keyed else [table]


def _spectra(
    kernels: dict[str, functions.Kernel],
    density: functions.Density,
    count: int,
    answer: dict[str, Any],
    where: str,
    plot: Path | None,
    json: bool,
) -> None:
    spectra = {name: functions.eigenvalues(k, count, inputs=density) for name, k in kernels.items()}
    if plot:
        from inducta.report.figures.curves import spectrum_figure
        from inducta.report.style import save

        title = f"Spectrum of {next(iter(spectra))}" if len(spectra) == 1 else "Spectra"
        save(spectrum_figure(spectra, title=title), plot)
    if json:
        rows = [
            {"kernel": k.to_settings(), "eigenvalues": spectra[name]} for name, k in kernels.items()
        ]
        print_json(answer | {"spectra": rows})
    else:
        table = Table(
            ["i", *spectra], list(zip(range(1, count + 1), *spectra.values(), strict=True))
        )
        print_blocks([f"Eigenvalues. {where}", table])
