import numpy as np
import pytest

from inducta import InputError, study, workflows
from tests.workflows.samples import cohort

ACCOUNTS = ["known-kernel", "learned-kernel", "fixed-kernel", "spectral-entropy"]


@pytest.mark.parametrize("task", ["predictability", "prediction", "numbers"])
def test_responses_are_valid_marked_and_seeded(task):
    data = cohort(task).data
    model = data.design.response_model()
    trials = data.trials.astype({"yes": bool}) if task == "numbers" else data.trials
    for response in trials[list(model.model_fields)].to_dict("records"):
        model.model_validate(response)
    assert all(table["simulated"].all() for table in data.tables().values())
    assert data.checks["passed"].all()
    again, other = (workflows.simulate(data.design, participants=8, rng=i).data for i in (1, 2))
    assert again.trials.equals(data.trials)
    assert not other.trials.equals(data.trials)


def test_a_cohort_sees_the_studys_own_stimuli():
    data = cohort().data
    shown = [y for t in data.design.trials_for(2) if not t.instruction for y in t.stimulus["y"]]
    assert data.points.query("participant == 'sim0002'")["y"].tolist() == shown


def test_the_comparison_recovers_each_account():
    design = study.make_design("predictability", seed=1)
    found = workflows.recover_accounts(design, participants=80, cohorts=2, rng=0, workers=1)
    assert list(found.confusion) == ACCOUNTS
    assert found.confusion.to_numpy().tolist() == (2 * np.eye(4)).tolist()


def test_an_account_survives_simulation_and_analysis_end_to_end():
    found = workflows.analyze(cohort(participants=40, account="learned-kernel")).results.accounts
    assert (found.best, found.decisive) == ("learned-kernel", True)
    assert found.table["slope"].iloc[0] == pytest.approx(-10, abs=2.5)


@pytest.mark.parametrize("model", ["tenenbaum", "classroom", "human"])
def test_the_numbers_analysis_recovers_each_model(model):
    assert workflows.analyze(cohort("numbers", 30, model)).results.models.index[0] == model


@pytest.mark.parametrize(("account", "outcome"), [("known-kernel", "holds"), ("null", "fails")])
def test_the_prediction_analysis_tells_learners_from_guessers(account, outcome):
    verdicts = workflows.analyze(cohort("prediction", 8, account)).results.verdicts
    assert [verdict.outcome for verdict in verdicts] == [outcome] * 2


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("predictability", {"account": "human"}, "Choose from: table-1"),
        ("predictability", {"participants": 10**6}, "limit of 250,000"),
        ("predictability", {"participants": 0}, "participants must be"),
        ("numbers", {"effects": {"n": 1}}, "Choose from: lapse"),
    ],
)
def test_bad_requests_are_refused(task, options, message):
    with pytest.raises(InputError, match=message):
        workflows.simulate(study.make_design(task), **options)
