from dataclasses import replace

import pandas as pd
import pytest

from inducta import InputError, study, workflows
from tests.workflows.samples import cohort


def mixed_cohort():
    """Records of every kind, as the store would give them."""
    design = study.make_design("predictability", trials=12, seed=1)

    def record(number, status="complete", answered=14, rating=None, attentive=True):
        trials = design.trials_for(number)
        responses = [
            (t.answer if attentive else {"rating": 50})
            if t.instruction
            else {"rating": rating or 20 * t.hidden["s"] + (7 * i + number) % 23}
            for i, t in enumerate(trials[:answered])
        ]
        return study.Record(number, trials, responses, status=status, participant=f"p{number}")

    records = [
        *map(record, (1, 2, 3)),
        record(4, attentive=False),
        record(5, rating=70),
        record(6, "abandoned", 8, attentive=False),
        record(7, "withdrawn", 0),
        record(8, "failed_comprehension", 0),
    ]
    return study.tabulate(design, records, simulated=False)


def test_everyone_excluded_or_flagged_is_counted():
    found = workflows.analyze(mixed_cohort())
    assert found.participants["included"].tolist() == [True] * 5 + [False] * 3
    assert found.flags[["flag", "analysed", "excluded"]].to_numpy().tolist() == [
        ["attention", 1, 1],
        ["constant", 1, 0],
    ]
    assert found.headcount() == (
        "Analysed 60 trials of the predictability task, from 5 of 8 participants. Excluded: 1 did "
        "not finish, 1 failed the comprehension check, 1 withdrew. Flagged but kept: 1 (failed an "
        "attention check), 1 (the same response on every trial)."
    )
    assert "imulated" not in repr(found)


@pytest.mark.parametrize(
    ("option", "kept"), [("exclude_flagged", [1, 2, 3]), ("include_unfinished", [1, 2, 3, 4, 5, 6])]
)
def test_the_rules_of_exclusion_can_be_changed(option, kept):
    found = workflows.analyze(mixed_cohort(), **{option: True})
    assert list(found.results.by_participant.index) == [f"p{number}" for number in kept]
    assert found.exclusions["participants"].sum() == 8 - len(kept)


def test_the_simulated_experiment_gives_the_papers_results():
    found = workflows.simulated_experiment(rng=1)
    table = found.results.coefficients
    assert (found.simulated, found.n_trials, len(found.participants)) == (True, 2350, 47)
    assert ((table["estimate"] - table["paper_estimate"]).abs() < 3 * table["paper_se"]).all()
    assert table["se"].to_numpy() == pytest.approx(table["paper_se"].to_numpy(), rel=0.3)
    assert found.results.correlations["mean"][["s", "noise"]].tolist() == pytest.approx(
        [0.36, -0.24], abs=0.08
    )
    assert repr(found).startswith("Simulated participants.")


@pytest.mark.parametrize("task", ["predictability", "prediction", "numbers"])
def test_a_saved_cohort_gives_the_same_analysis(task, tmp_path):
    cohort(task).save(tmp_path, format="psych-ds" if task == "numbers" else "csv")
    assert repr(workflows.analyze(tmp_path)) == repr(workflows.analyze(cohort(task)))


def test_an_exports_main_table_stands_for_the_export(tmp_path):
    study.write_data(mixed_cohort(), tmp_path)
    assert workflows.analyze(tmp_path / "trials.csv").exclusions["participants"].sum() == 3
    with pytest.raises(InputError, match="carry their design"):
        workflows.analyze(tmp_path, input_range=(0, 1))


def test_simulated_and_real_rows_never_mix():
    real, simulated = mixed_cohort(), cohort().data
    both = {name: pd.concat([t, simulated.tables()[name]]) for name, t in real.tables().items()}
    for source in (replace(real, **both), both["trials"], replace(simulated, simulated=False)):
        with pytest.raises(InputError, match="mix simulated and real"):
            workflows.analyze(source)
    assert workflows.analyze(simulated.trials).simulated
