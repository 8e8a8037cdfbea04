import math
from itertools import count
from types import SimpleNamespace

import pytest

from inducta.cli import curve as curve_command
from tests.functions import reference


def test_the_default_answer_is_a_table(cli):
    status, out, err = cli("curve", "--order", 1, "--n", "10, 20", "--design", "equidistant")
    assert (status, err) == (0, "")
    assert "Matérn order 1, noise variance 0.1, equidistant design" in out
    assert "20  0.2283" in out


def test_every_method_side_by_side(cli, tmp_path):
    methods = "simulate,opper-vivarelli,sollich-lc,sollich-uc,power-law"
    plot = tmp_path / "curves.svg"
    curves = cli("curve", "-n", "19-21", "--method", methods, "--plot", plot, "--json").json()[
        "curves"
    ]
    assert [curve["method"] for curve in curves] == methods.split(",")
    assert curves[0]["n"] == [19, 20, 21]
    errors = [curve["error"][1] for curve in curves]
    assert errors[0] == pytest.approx(reference.RANDOM_ERROR[2][3], abs=0.002)
    assert errors[1:4] == pytest.approx(reference.THEORY[2][3:], rel=1e-6)
    assert "sollich-uc" in plot.read_text(encoding="utf-8")


def test_repeated_options_cross(cli):
    flags = ["--order", 1, "--nu", 2.5, "--noise-variance", 0, "--noise-variance", 0.2]
    flags += ["--design", "equidistant", "-n", 10, "--include-noise"]
    errors = [curve["error"][0] for curve in cli("curve", *flags, "--json").json()["curves"]]
    expected = [reference.EQUIDISTANT_ERROR[s, v][0] + v for s in (1, 3) for v in (0, 0.2)]
    assert errors == pytest.approx(expected)
    assert "(4) Matérn ν = 2.5, noise variance 0.2" in cli("curve", *flags).out


def test_a_wrong_learner(cli):
    flags = ["--kernel", "constant", "--noise-variance", 0.5, "--learner-noise-variance", 2]
    (curve,) = cli("curve", *flags, "-n", 4, "--trials", 3, "--json").json()["curves"]
    assert curve["error"] == pytest.approx([1 / 6])
    assert curve["learner"]["noise_variance"] == 2


def test_given_inputs_and_a_density_from_a_file(cli, tmp_path):
    path = tmp_path / "doses.csv"
    path.write_text("Dose,y\n0,1\n,2\n100,3\n")
    flags = ["--inputs-file", path, "--x", "dose", "--at", 0, "--noise-variance", 1]
    answer = cli("curve", *flags, "--json").json()
    assert answer["curves"][0]["error"] == pytest.approx([0.75])
    assert answer["dropped_rows"] == len(answer["left_out"][0]["rows"]) == 1


def test_close_points_without_noise_teach_the_slope(cli):
    flags = ["--kernel", "squared-exponential", "--noise-variance", 0, "--at", "1,1.00000001"]
    # Given f(1) and f′(1), the variance at 3 is 1 − (1 + 2²)·exp(−2²).
    (curve,) = cli("curve", *flags, "--inputs", "empirical(3)", "--json").json()["curves"]
    assert curve["error"] == pytest.approx([1 - 5 * math.exp(-4)], abs=1e-6)


def test_a_long_wait_is_announced_once(cli, monkeypatch):
    monkeypatch.setattr(curve_command, "time", SimpleNamespace(monotonic=count(0, 2).__next__))
    for design in ("equidistant", "directed"):
        status, _, err = cli("curve", "--n", "1-30", "--design", design)
        assert (status, err.count("this will take about")) == (0, 1)


def test_a_kernel_from_the_users_file(cli, tmp_path):
    source = tmp_path / "mine.py"
    source.write_text(
        "import numpy as np\nfrom inducta import functions\n"
        "class MyRough(functions.Kernel):\n"
        "    def between(self, a, b):\n        return np.exp(-abs(a - b).sum(axis=-1))\n"
    )
    flags = ["--kernel", "my-rough", "--n", 20, "--design", "equidistant"]
    assert "20  0.2283" in cli("curve", "--kernel-file", source, *flags)[1]
    source.write_text("1 / 0")
    status, _, err = cli("curve", "--kernel-file", source, *flags)
    assert status == 2
    assert "ZeroDivisionError" in err


def test_the_spectrum(cli, tmp_path):
    plot = tmp_path / "spectrum.png"
    answer = cli("curve", "--order", 3, "--eigenvalues", 8, "--plot", plot, "--json").json()
    assert answer["spectra"][0]["eigenvalues"] == pytest.approx(reference.EIGENVALUES[3])
    assert plot.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--n", "ten"], "'ten' in --n"),
        (["--n", "1,000"], "'000' in --n"),
        (["--n", "1-999999999"], "10,000 sample sizes"),
        (["--order", 0], "order"),
        (["--noise-variance", "nan"], "noise_variance"),
        (["--kernel", "linear", "--length-scale", 2], "--length-scale does not apply"),
        (["--inputs", "beta(1,2)"], "uniform, normal, empirical"),
        (["--method", "sollich-lc", "--design", "directed"], "random inputs only"),
        (["--at", "1,2", "--n", 5], "--n does not apply"),
        (["--eigenvalues", 3, "--noise-variance", 1], "--noise-variance does not apply"),
    ],
)
def test_bad_input_names_the_cause(cli, flags, cause):
    status, out, err = cli("curve", *flags)
    assert (status, out) == (2, "")
    assert cause in err
