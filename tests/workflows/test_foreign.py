import json

import pandas as pd
import pytest

from inducta import InputError, study, workflows
from tests.workflows.samples import COLUMNS, cohort, jspsych_rows, write_jspsych


@pytest.fixture
def rows():
    return jspsych_rows(cohort(participants=3).data)


def analyze(rows, tmp_path, columns=COLUMNS, **options):
    return workflows.analyze(write_jspsych(rows, tmp_path / "a.csv"), columns=columns, **options)


def same_table_1(found, participants=3):
    expected = workflows.analyze(cohort(participants=participants)).results.coefficients
    pd.testing.assert_frame_equal(found.results.coefficients, expected, rtol=1e-4)


def test_jspsychs_csv_gives_the_studys_own_results(tmp_path):
    found = analyze(jspsych_rows(cohort().data), tmp_path)
    same_table_1(found, 8)
    expected = workflows.analyze(cohort()).results.accounts.table
    pd.testing.assert_frame_equal(found.results.accounts.table, expected)
    assert found.notes[1] == "Rows that are not trials, left out: 192."


def test_prolific_ids_stay_out_of_the_results(rows, tmp_path):
    ids = {f"sim000{i}": f"5f8d04a1c9e77b0012ab34c{9 - i}" for i in (1, 2, 3)}
    found = analyze([row | {"subject_id": ids[row["subject_id"]]} for row in rows], tmp_path)
    same_table_1(found)
    assert found.participants["participant"].tolist() == ["p1", "p2", "p3"]
    assert found.results.trials["participant"].unique().tolist() == ["p1", "p2", "p3"]


def test_one_file_for_each_participant(rows, tmp_path):
    for name in {row["subject_id"] for row in rows}:
        write_jspsych([row for row in rows if row["subject_id"] == name], tmp_path / f"{name}.csv")
    columns = {role: name for role, name in COLUMNS.items() if role not in ("participant", "n")}
    same_table_1(workflows.analyze(tmp_path, columns=columns))


def test_stimuli_exported_for_jspsych_join_their_key(tmp_path):
    folder = study.new_study(tmp_path / "study").folder
    out = study.export(folder, format="jspsych", lists=3).folder
    rows = [
        {
            "participant": i,
            "id": t["id"],
            "x": t["x"],
            "y": t["y"],
            "response": 10 + len(t["x"]) + j % 7,
        }
        for i, timeline in enumerate(json.loads((out / "stimuli.json").read_text())["lists"])
        for j, t in enumerate(timeline)
    ]
    found = analyze([{"participant": 0, "response": "y"}, *rows], tmp_path, {}, key=out / "key.csv")
    assert found.n_trials == 150
    assert found.results.correlations["mean"]["n"] > 0.98


def test_another_scale_is_brought_to_0_to_100(rows, tmp_path):
    for row in rows:
        if "order" in row:
            row["response"] = 1 + row["response"] * 0.06
    with pytest.raises(InputError, match="--scale 1 7"):
        analyze(rows, tmp_path)
    same_table_1(analyze(rows, tmp_path, scale=(1, 7)))


def test_missed_trials_and_early_leavers_are_counted(rows, tmp_path):
    rows[4]["response"] = "null"
    found = analyze([*rows[:-30], rows[1] | {"subject_id": "007"}], tmp_path)
    assert "Left out row 6 of a.csv: no response." in found.notes
    table = found.participants[["participant", "trials", "flags", "reason"]].to_numpy().tolist()
    assert table[2:] == [["sim0003", 5, "short", ""], ["007", 0, "", "no responses"]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"response": "high"}, "'high', which is not a number"),
        ({"response": 140}, "response is 140. That is outside 0 to 100"),
        ({"order": ""}, "s is empty"),
        ({"sigma2": -1}, "sigma2 is -1"),
        ({"xs": "[1, 2"}, "It must list 1 to 10,000 numbers"),
        ({"ys": "[1, 2]"}, "one value for each x"),
        ({"num_points": 7}, "has n = 7"),
        ({"subject_id": ""}, "subject_id is empty"),
    ],
)
def test_a_bad_cell_is_named(rows, tmp_path, change, message):
    rows[6] |= change
    with pytest.raises(InputError, match=message):
        analyze(rows, tmp_path)


def test_ids_that_differ_only_in_case_are_one_participant(rows, tmp_path):
    rows[6]["subject_id"] = "SIM0001"
    same_table_1(analyze(rows, tmp_path))


def test_a_missing_column_names_its_flag(rows, tmp_path):
    with pytest.raises(InputError, match=r"no column 's'.*sigma2.*--s\."):
        analyze(rows, tmp_path, {"participant": "subject_id", "n": "num_points"})


def test_points_outside_the_assumed_range_are_refused(rows, tmp_path):
    with pytest.raises(InputError, match=r"run from x = 0 to 10, but .* 0 to 1"):
        analyze(rows, tmp_path, input_range=(0, 1))


def test_range_and_length_scale_count_only_by_their_ratio():
    trials = cohort(participants=3).data.trials[["participant", "n", "s", "noise", "rating"]]
    plain = workflows.analyze(trials).results.trials["eq6"]
    scaled = workflows.analyze(trials, input_range=(0, 1), length_scale=0.1).results.trials["eq6"]
    assert scaled.to_numpy() == pytest.approx(plain.to_numpy())


def test_tables_of_the_other_tasks():
    trials = cohort("numbers").data.trials
    table = pd.DataFrame(
        {
            "participant": trials["participant"],
            "shown": [f"[{text.replace(' ', ',')}]" for text in trials["set"]],
            "target": trials["target"],
            "key": trials["yes"].map({1: "y", 0: "n"}),
        }
    )
    found = workflows.analyze(table, columns={"set": "shown", "yes": "key"}).results
    pd.testing.assert_frame_equal(found.models, workflows.analyze(cohort("numbers")).results.models)

    trials = cohort("prediction").data.trials
    found = workflows.analyze(trials.assign(choice=(trials["choice"] == "b").astype(int))).results
    expected = workflows.analyze(cohort("prediction")).results
    pd.testing.assert_frame_equal(found.tests, expected.tests.iloc[:2])


def test_buttons_that_carry_a_stimulus_never_pass_for_ratings(rows, tmp_path):
    rows += [
        r | {"trial_type": "html-button-response", "response": 0} for r in rows if "order" in r
    ]
    with pytest.raises(InputError, match="--where trial_type=canvas-slider-response"):
        analyze(rows, tmp_path)
    same_table_1(analyze(rows, tmp_path, where={"trial_type": "canvas-slider-response"}))
    with pytest.raises(InputError, match="The values are: canvas-slider-response, html-button"):
        analyze(rows, tmp_path, where={"trial_type": "slider"})


def test_a_column_of_kernels_counts_only_if_it_agrees_with_the_orders():
    kernels = ["matern(order=1, length_scale=3)", "squared-exponential"]
    design = study.make_design("predictability", trials=12, kernel=kernels)
    for simulated, change in [
        (workflows.simulate(design, participants=2), {}),
        (cohort(participants=3), {"kernel": "matern"}),
    ]:
        found = workflows.analyze(simulated.data.trials.assign(**change)).results.trials["eq6"]
        assert found.tolist() == workflows.analyze(simulated).results.trials["eq6"].tolist()
