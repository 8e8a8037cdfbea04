import re
import xml.etree.ElementTree as ET
from dataclasses import replace

import pandas as pd
import pytest

from inducta import InputError, workflows
from inducta.workflows.replication.claims import judge
from inducta.workflows.replication.report import write_replication
from tests.browser import browser  # noqa: F401


@pytest.fixture(scope="module")
def result():
    return workflows.replicate(trials=200)


def outcome(claims, words):
    (found,) = [verdict.outcome for verdict in claims if words in verdict.claim]
    return found


def test_homework_answers_match_exact_fractions(result):
    homework = result.homework
    assert homework.hypotheses["count"].sum() == 5084
    assert homework.likelihoods["likelihood"].tolist() == pytest.approx(
        [1 / 20, 1 / 19600, 1 / 35, 0]
    )
    best = homework.top.query("rank == 1").set_index(["math_prior", "examples"])["posterior"]
    assert best[0.8, "2, 4, 8"] == pytest.approx(0.9947586003248191, rel=1e-12)
    assert best[0.2, "2"] == pytest.approx(0.4102714156930363, rel=1e-12)
    assert homework.predictions.query("math_prior == 0.8")["p_next"].tolist() == pytest.approx(
        [0.002489285392338213, 0.00010938810641917117, 0.0492156102712265, 0.0033717391582581903]
    )


def test_theory_matches_outside_values(result):
    theory = result.theory
    assert (theory.conditions["error"] < theory.conditions["bound"]).sum() == 19
    at_ten = theory.contest.query("n == 10").set_index("range")[["smooth_noisy", "rough_clean"]]
    assert at_ten.loc[10.0].tolist() == pytest.approx([0.194619842295141, 0.3430779201380419])
    assert at_ten.loc[1.0].tolist() == pytest.approx([0.042, 0.037], abs=5e-4)
    assert theory.slopes["measured"].tolist() == pytest.approx([-1 / 2, -3 / 4, -5 / 6], abs=0.02)
    assert theory.roughness["exponent"].tolist() == pytest.approx([1, 3, 5], abs=0.1)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("as printed", "fails"),
        ("decay more slowly", "fails"),
        ("at random inputs", "holds"),
        ("equidistant inputs", "fails"),
        ("rough but clean", "in part"),
    ],
)
def test_verdicts(result, words, expected):
    assert outcome(result.claims, words) == expected


def test_the_experiment_is_the_papers_size_and_says_that_it_is_simulated(result):
    assert result.experiment.n_trials == 47 * 50
    assert "47 simulated participants" in repr(result)


def test_a_verdict_follows_its_table(result):
    slopes = result.theory.slopes.assign(measured=lambda rows: rows["printed"])
    assert outcome(judge(replace(result.theory, slopes=slopes)), "as printed") == "holds"


def test_the_report_stands_alone_with_its_files_beside_it(result, tmp_path):
    page = write_replication(result, tmp_path).read_text(encoding="utf-8")
    assert all(source.startswith("data:") for source in re.findall(r'src="(.{5})', page))
    links = set(re.findall(r'href="([^#"]+)"', page))
    assert links == {path.relative_to(tmp_path).as_posix() for path in tmp_path.glob("*/*")}
    assert ET.parse(tmp_path / "figures" / "theory-figure-2.svg").getroot().tag.endswith("svg")
    assert len(pd.read_csv(tmp_path / "tables" / "theory-conditions.csv")) == 75
    assert not re.search(r"\bnan\b", re.sub(r'src="[^"]*"', "", page), re.IGNORECASE)


def test_on_a_phone_figures_stay_legible_and_say_that_they_scroll(result, tmp_path, browser):  # noqa: F811
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.goto(write_replication(result, tmp_path).as_uri())
    boxes = page.locator("figure .scrolling").evaluate_all(
        "all => all.map(box => [box.scrollWidth > box.clientWidth + 1, "
        "box.querySelector('.cue').offsetHeight > 10])"
    )
    assert {tuple(box) for box in boxes} == {(True, True), (False, False)}
    zooms = page.locator("img").evaluate_all("all => all.map(img => img.width / img.naturalWidth)")
    assert min(zooms) > 0.85
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.close()


def test_a_users_own_page_is_never_replaced(cli, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    outcome = cli("replicate", "--out", tmp_path)
    assert (outcome.status, (tmp_path / "index.html").read_text()) == (2, "mine")
    assert "--out" in outcome.err


def test_trials_must_be_positive():
    with pytest.raises(InputError, match="trials"):
        workflows.replicate(trials=0)
