import numpy as np
import pytest
from pydantic import ValidationError

from inducta import study, workflows


def test_everyone_gets_the_same_plots_in_an_order_of_their_own():
    design = study.make_design("drawing", attention_checks=0)
    first, second = ([t.answer["item"] for t in design.trials_for(number)] for number in (1, 2))
    assert first != second and sorted(first) == sorted(second) and len(set(first)) == 16
    for trial in design.trials_for(1):
        x, at = trial.stimulus["x"], trial.stimulus["at"]
        if trial.hidden["region"] == "inside":
            assert (at[0], at[-1]) == (x[0], x[-1])
        else:
            assert at[0] > x[-1] and at[-1] == pytest.approx(16)


def test_points_checks_and_what_the_server_refuses():
    design, rng = study.make_design("drawing", y_limit=8), np.random.default_rng(0)
    trial = design.draw(rng)[0]
    truth = np.array(trial.answer["truth"])
    assert [design.reward(trial, {"drawn": truth + gap}) for gap in (0, 1, 3)] == [10, 8, 0]
    check = design.draw_check(trial, rng)
    assert design.passes(check, {"drawn": 0.8 * np.array(check.answer["drawn"])})
    assert not design.passes(check, {"drawn": truth})
    for drawn in ([0.0] * 39, [8.1] * 40, [float("nan")] * 40):
        with pytest.raises(ValidationError):
            design.response_model()(drawn=drawn)


def test_the_paradigm_passes_every_check():
    design = {"trials": 4, "n": [6], "kernel": ["matern(order=2)"], "attention_checks": 1}
    assert len(workflows.check_paradigm("drawing", **design)) == 9


def test_an_export_is_fitted_under_either_name(tmp_path):
    design = study.make_design("drawing", trials=4, n=[6], balance=["region"])
    folder = workflows.simulate(design, participants=3).save(tmp_path / "cohort")
    fit = workflows.fit("drawings", folder)
    assert fit.simulated
    assert fit.results.drawn_points == {"inside": 240, "outside": 240, "left_out": 0}
