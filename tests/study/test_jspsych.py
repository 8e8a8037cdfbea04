"""Stimuli go out to jsPsych, and its data come back through the key."""

import csv
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from inducta import InputError, study
from inducta.study.jspsych.keys import is_whole
from tests.study.helpers import PID, edit, make_study

RELEASED = Path(__file__).parent / "released"
RESPONSES = {
    "predictability": {"rating": 40},
    "prediction": {"choice": "b", "choice_ms": 700, "prediction": -0.25},
    "numbers": {"yes": True},
    "categories": {"response": 1},
}


def export(folder, lists=2):
    out = study.export(folder, format="jspsych", lists=lists).folder
    return out, json.loads((out / "stimuli.json").read_bytes())["lists"]


def session(name, timeline, **data):
    """The rows of one participant: instructions, and a fixation cross before each trial."""
    rows = [{"trial_type": "html-button-response", "response": 0, "rt": 5121}]
    for trial in timeline:
        cross = {"trial_type": "html-keyboard-response", "rt": None, "response": None}
        rows += [cross | {"id": trial["id"]}, {"trial_type": "a", "id": trial["id"], "rt": 900.4}]
        rows[-1] |= data
    return [row | {"subject_id": name} if name else row for row in rows]


def save(rows, path):
    """As jsPsych saves them: every cell in quotes, and all but text as JSON."""
    if path.suffix == ".json":
        path.write_text(json.dumps(rows))
        return path
    with path.open("w", newline="") as file:
        names = list(dict.fromkeys(name for row in rows for name in row))
        writer = csv.DictWriter(file, names, quoting=csv.QUOTE_ALL)
        writer.writeheader()
        for row in rows:
            writer.writerow({k: v if isinstance(v, str) else json.dumps(v) for k, v in row.items()})
    return path


def test_the_browser_gets_nothing_of_the_key(folder):
    out, lists = export(folder)
    assert [len(timeline) for timeline in lists] == [3, 3]
    assert set(lists[1][0]) == {"id", "instruction", "x", "y"}
    key = pd.read_csv(out / "key.csv", index_col="id")
    assert all(key.loc[t["id"], "n"] == len(t["y"]) for timeline in lists for t in timeline)


@pytest.mark.parametrize("suffix", ["csv", "json"])
@pytest.mark.parametrize("nested", [False, True], ids=["columns", "one object"])
@pytest.mark.parametrize("task", RESPONSES)
def test_every_task_gives_the_tables_of_its_own_server(tmp_path, task, nested, suffix):
    folder = make_study(tmp_path / "study", task, attention_checks=1)
    out, lists = export(folder)
    data = {"response": RESPONSES[task]} if nested else RESPONSES[task]
    rows = [*session("007", lists[0], **data), *session("7", lists[1], **data)]
    found = study.load_jspsych(save(rows, tmp_path / f"data.{suffix}"), out / "key.csv")

    design = study.load_study(folder).design
    records = [
        study.Record(n, design.trials_for(n), [RESPONSES[task]] * 4, [900] * 4, participant=name)
        for n, name in [(1, "007"), (2, "7")]
    ]
    expected = study.tabulate(design, records, simulated=False)
    assert found.design == design
    for name, table in expected.tables().items():
        pd.testing.assert_frame_equal(found.tables()[name], table)
    assert len(found.checks) == 2


@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_a_file_for_each_participant_with_checks_a_gap_and_a_drop_out(folder, tmp_path, suffix):
    out, lists = export(edit(folder, attention_checks=1), lists=3)
    sessions = [session(None, timeline, response=50) for timeline in lists]
    check = next(trial for trial in lists[0] if trial["instruction"])
    row = next(r for r in reversed(sessions[0]) if r.get("id") == check["id"])
    row["response"] = 0 if "left" in check["instruction"] else 100
    sessions[1][2]["response"] = None
    (tmp_path / "data").mkdir()
    for name, rows in zip([PID, "b", "c"], [*sessions[:2], sessions[2][:3]], strict=True):
        save(rows, tmp_path / "data" / f"{name}.{suffix}")
    with pytest.warns(UserWarning, match=rf"row \d of b\.{suffix}: no response"):
        people = study.load_jspsych(tmp_path / "data", out).participants
    assert people[["participant", "status", "trials", "flags"]].to_numpy().tolist() == [
        ["p1", "complete", 3, ""],
        ["p2", "complete", 2, "attention"],
        ["p3", "abandoned", 1, ""],
    ]


def test_conditions_and_blocks_come_back_by_the_list_that_was_run(tmp_path):
    folder = make_study(tmp_path / "study", "numbers")
    with (folder / "study.toml").open("a") as file:
        file.write(
            "[conditions.short]\ntargets_per_set = 1\n[conditions.long]\ntargets_per_set = 2\n"
            '[[blocks]]\nname = "say"\n[[blocks]]\nname = "rate"\nresponse = "rating"\n'
        )
    out, lists = export(folder)
    rows = [
        {
            "participant": name,
            "id": t["id"],
            "response": 0.5 if t["inducta"]["view"]["rating"] else "y",
        }
        for name, timeline in [("a", lists[1]), ("b", lists[0])]
        for t in timeline
    ]
    found = study.load_jspsych(save(rows, tmp_path / "data.csv"), out)
    people = found.participants[["condition", "status"]].to_numpy().tolist()
    assert people == [["long", "complete"], ["short", "complete"]]
    sums = found.trials.groupby("block")[["yes", "rating"]].sum().to_dict("index")
    assert sums == {"say": {"yes": 3, "rating": 0}, "rate": {"yes": 0, "rating": 1.5}}


def test_a_trial_may_take_two_screens(tmp_path):
    out, lists = export(make_study(tmp_path / "study", "prediction", trials=1), lists=1)
    id = lists[0][0]["id"]
    rows = [{"id": id, "rt": 300, "side": "a"}, {"id": id, "rt": 500, "prediction": 1.5}]
    frame = pd.DataFrame(rows).assign(worker="w", simulated=True)
    found = study.load_jspsych(frame, out, participant="worker", response={"choice": "side"})
    row = found.trials.iloc[0]
    assert (row["choice"], row["prediction"], row["rt_ms"]) == ("a", 1.5, 800)
    assert row["target"] == lists[0][0]["a"]["target"] and found.simulated

    options = {"participant": "worker", "response": {"choice": "side"}}
    with pytest.warns(UserWarning, match="row 2: no response"):
        found = study.load_jspsych(pd.concat([frame, frame[:1].assign(worker="x")]), out, **options)
    assert found.participants["trials"].tolist() == [1, 0]
    with pytest.raises(InputError, match="has no prediction"):
        study.load_jspsych(frame.drop(columns="prediction"), out, **options)


def test_what_would_be_misread_is_refused(folder, tmp_path):
    out, lists = export(folder)
    other, _ = export(make_study(tmp_path / "other", seed=2))
    game, sets = export(make_study(tmp_path / "game", "numbers"))
    good = session("a", lists[0], response=40)
    for rows, key, message in [
        (good, other, "The key has no such id"),
        (good + good, out, "both answer"),
        (session(None, lists[0] + lists[1], response=40), out, "several participants"),
        (session("a", lists[0], response=140), out, "rating should be less than or equal to 100"),
        (session("a", lists[0]), out, "Save it as rating"),
        (good[:1], out, "no column id"),
        (session("a", sets[0], response=0), game, "does not say yes or no"),
        (good, tmp_path / "absent", "does not exist"),
    ]:
        with pytest.raises(InputError, match=message):
            study.load_jspsych(save(rows, tmp_path / "data.csv"), key)
    twice = save([row | {"response": 40} for row in good], tmp_path / "data.csv")
    assert len(study.load_jspsych(twice, out, where={"trial_type": "a"}).trials) == 3


@pytest.mark.parametrize(
    ("task", "response", "expected"),
    [
        ("predictability", {"rating": 97}, {"s": [2, 3], "noise": [0.05, 0.1]}),
        (
            "prediction",
            {"choice": "b", "prediction": -4.4},
            {"s": [3, 2], "a_s": [1, 3], "truth": [-0.009803942206156768, -1.3451144996219224]},
        ),
        ("numbers", {"response": "n"}, {"target": [49, 23], "concept": ["ends in 8"] * 2}),
    ],
)
def test_a_key_of_the_first_release_works_in_its_study(tmp_path, task, response, expected):
    """The folders are never to be regenerated."""
    released = RELEASED / f"jspsych-{task}"
    folder = make_study(tmp_path / "study", task, attention_checks=1)
    out = shutil.copytree(released, folder / "exports" / "old")
    rows = session("a", json.loads((out / "stimuli.json").read_bytes())["lists"][0], **response)
    found = study.load_jspsych(save(rows, tmp_path / "data.csv"), out / "key.csv")
    assert found.trials[list(expected)].to_dict("list") == expected
    assert found.checks["passed"].tolist() == [True]
    assert is_whole(out / "key.csv") and not is_whole(released / "key.csv")


def test_a_measured_time_is_never_taken_for_a_missing_code(folder, tmp_path):
    out, lists = export(folder)
    rows = session("a", lists[0], rating=40)
    for row, rt in zip(rows[2::2], [9999, 460, 330], strict=True):
        row["rt"] = rt
    found = study.load_jspsych(save(rows, tmp_path / "data.csv"), out)
    assert found.trials["rt_ms"].tolist() == [9999, 460, 330]
