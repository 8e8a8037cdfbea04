import itertools
import subprocess
import sys
import tomllib

import pytest

from inducta import behavior, concepts
from inducta.behavior.numbers.task import NumberGame
from tests.concepts.test_spacefile import ANIMALS


@pytest.fixture
def animals(tmp_path):
    path = tmp_path / "animals.toml"
    path.write_text(ANIMALS, encoding="utf-8")
    return path


@pytest.mark.parametrize("typed", [[2, 4, 8], ["2,4,8"], ["2, 4, 8"], ["2,", "4,", "8"]])
def test_json(cli, typed):
    answer = cli("numbers", "--target", 12, *typed, "--top", 2, "--json").json()
    assert [row["name"] for row in answer["top"]] == ["powers of 2", "even"]
    expected = {"target": 12, "p_member": 0.0024303806849913833, "p_next": 0.00010938810641917117}
    assert answer["targets"] == [pytest.approx(expected, rel=1e-12)]
    assert answer["p_member"][11] == answer["targets"][0]["p_member"]


def test_text_shows_both_probabilities_and_a_profile(cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")
    out = cli("numbers", 2, 4, 8, 8, "--not", 3).out
    assert "counts once" in out
    assert "p_next" in out
    bars = next(line for line in out.splitlines() if line.startswith("  1 │"))
    assert [x for x, bar in enumerate(bars[5:], 1) if bar == "█"] == [2, 4, 8, 16, 32, 64]
    assert "└─▲×▲───▲─┬" in out


def test_a_query_imports_nothing_heavy():
    code = (
        "import atexit, sys; from inducta.cli import main;"
        "atexit.register(lambda: print(*sys.modules)); main(['numbers', '2', '4', '8'])"
    )
    words = subprocess.check_output([sys.executable, "-c", code], encoding="utf-8").split()
    assert "0.9948" in words
    assert not {"pandas", "scipy", "numba", "rich", "matplotlib"} & set(words)


def test_own_concepts(cli, animals, tmp_path):
    plot = tmp_path / "animals.svg"
    args = ["--space", animals, "Dog", "cat", "--not", "polar bear", "--plot", plot, "--json"]
    answer = cli("numbers", *args).json()
    assert answer["top"] == [{"type": "habitat", "name": "pets", "posterior": 1}]
    assert "polar bear" in plot.read_text(encoding="utf-8")
    assert "pets" in cli("numbers", "--space", animals, "dog").out


def test_assumptions(cli):
    answer = cli("numbers", "10,20,30,40,50,57", "--outlier-rate", 0.1, "--json").json()
    assert answer["top"][0]["name"] == "multiples of 10"
    answer = cli("numbers", 2, 4, 8, "--sampling", "weak", "--json").json()
    assert answer["top"][0]["posterior"] == answer["top"][1]["posterior"]
    answer = cli("numbers", "3,7,15,31", "--model", "grammar", "--depth", 1, "--json").json()
    assert answer["top"][0]["name"] == "powers of 2, minus 1"


def test_human_model(cli):
    answer = cli("numbers", 16, 8, 2, 64, "--model", "human", "--target", 32, "--json").json()
    assert answer["p_yes"] == pytest.approx(behavior.human_numbers().p_yes([16, 8, 2, 64]))
    why = {"concept": "even", "resemblance": "same last digit"}
    assert answer["targets"] == [{"target": 32, "p_yes": answer["p_yes"][31], **why}]
    assert answer["top"][0]["name"] in cli("numbers", 16, 8, 2, 64, "--model", "human").out


def test_learning_curve(cli, animals, tmp_path):
    args = ["--curve", 2, "--concept", "pets", "--trials", 5, "--plot", tmp_path / "curve.svg"]
    rows = cli("numbers", "--space", animals, *args, "--json").json()["learning_curve"]
    assert rows[2] == pytest.approx({"n": 2, "error": (9 / 17) ** 2 * 2 / 5, "se": 0})
    assert (tmp_path / "curve.svg").exists()


def test_disagreements_print_as_a_setting(cli, tmp_path):
    args = ["--versus", "tenenbaum", "--set-size", 1, "--top", 2]
    out = cli("numbers", *args, "--plot", tmp_path / "sets.svg").out
    sets = [row["examples"] for row in cli("numbers", *args, "--json").json()["sets"]]
    design = NumberGame(seed=0, **tomllib.loads(out[out.index("examples = ") :]))
    assert [shown.examples for shown in design.example_sets] == sets


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([0], "0 is not a whole number from 1 to 100"),
        ([-3], "-3 is not"),
        ([2, "--target", 101], "101 is not"),
        ([2, "--math-prior", -1], "from 0 to 1"),
        ([15, 22, "--math-prior", 1], "No hypothesis"),
        ([2, "--not", 2], "explains 2 but not 2"),
        ([2, "--not", 6, 10], "Write --not 6,10"),
        (["--model", "tenenbaum", 2, "--not", 6, 10], "Write --not 6,10"),
        ([2, "--model", "bayes"], "classroom, tenenbaum, grammar, human"),
        ([2, "--model", "human", "--not", 3], "--not"),
        ([2, "--curve", 3], "the examples"),
        (["--space", "missing.toml"], "missing.toml"),
        (["--space", "any.toml", "--model", "grammar"], "--model"),
    ],
)
def test_bad_input(cli, args, message):
    outcome = cli("numbers", *args)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
    assert outcome.err.count("\n") == 1


def test_a_bad_file_is_named(cli, animals):
    animals.write_text(ANIMALS.replace('"not pets"', '"not pest"'), encoding="utf-8")
    assert "animals.toml: In the family 'habitat'" in cli("numbers", "--space", animals).err
    animals.write_text(ANIMALS, encoding="utf-16")
    assert "UTF-8" in cli("numbers", "--space", animals).err


def test_objects_with_features(cli, tmp_path):
    flags = ["--feature", "fill=black,white", "--feature", "shape=circle,square,star"]
    shown = ["black circle, star black", "--not", "black square,white star,white circle"]
    answer = cli("numbers", *flags, *shown, "--plot", tmp_path / "a.svg", "--json").json()
    assert answer["top"][0]["name"] == "black and not square"
    assert "a and not c" in cli("numbers", "--feature", "a,b,c", "100", "110", "--not", "101").out
    assert "max_length" in cli("numbers", "--feature", "a,b,c,d,e").err
    assert cli("numbers", "--feature", "a,b,c,d,e", "--max-length", 2, "10110").status == 0


def test_json_is_the_result_as_a_dictionary(cli):
    game = concepts.number_game()
    assert cli("numbers", 2, 4, "--json").json() == game.observe([2, 4]).to_dict()
    assert game.to_dict()["families"][0] == {"type": "mathematical", "hypotheses": 24, "prior": 0.8}


def test_a_long_curve_says_how_long(cli, monkeypatch):
    clock = itertools.count(step=1800)
    monkeypatch.setattr("inducta.concepts.curves.perf_counter", lambda: next(clock))
    outcome = cli("numbers", "--curve", 2, "--trials", 6, "--json")
    assert "6 trials will take about 3 hours" in outcome.err
    assert len(outcome.json()["learning_curve"]) == 3
