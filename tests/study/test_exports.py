import csv
import json
import re
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from inducta import InputError, study
from inducta.study import exports
from tests.study.helpers import LINK, Participant, extend, make_study

LONG_ID = "123456789012345678901234"
RESPONSES = {
    "predictability": {"rating": 40},
    "prediction": {"choice": "b", "choice_ms": 700, "prediction": 0.25},
    "numbers": {"yes": True},
}


@pytest.fixture
def running(folder, serve):
    client = serve(folder)
    Participant(client, folder, **LINK).complete(age=29, gender="=1+1")
    Participant(client, folder, PROLIFIC_PID=LONG_ID, SESSION_ID="=1+1").complete(gender="ñ, 女")
    Participant(client, folder).begin().answer(0)
    return folder


def simulated(task):
    size = {"sets": 2, "set_size": 1} if task == "numbers" else {"trials": 3}
    design = study.make_design(task, **size)
    plans = [design.trials_for(number) for number in (1, 2)]
    records = [study.Record(i, plan, [RESPONSES[task]] * len(plan)) for i, plan in enumerate(plans)]
    return study.tabulate(design, records, simulated=True)


def test_ids_leave_only_on_request_and_apart(running):
    plain = study.export(running)
    assert plain.rows["trials"] == 7
    assert list((running / "exports").iterdir()) == [plain.folder]
    keyed = study.export(running, prolific_ids=True)
    text = "".join(path.read_text(encoding="utf-8") for path in keyed.folder.iterdir())
    assert not any(secret in text for secret in [*LINK.values(), LONG_ID])
    assert "'=1+1" in text
    key = pd.read_csv(keyed.prolific_ids, dtype=str)
    assert key["prolific_pid"].tolist() == [LINK["PROLIFIC_PID"], LONG_ID]
    assert (
        key["participant"].tolist()
        == study.load_data(keyed.folder).participants["participant"][:2].tolist()
    )


def test_psych_ds(running):
    out = study.export(running, format="psych-ds").folder
    description = json.loads((out / "dataset_description.json").read_bytes().decode("utf-8"))
    assert (description["@context"], description["@type"]) == ("https://schema.org/", "Dataset")
    assert description["name"] and description["description"]
    columns = set()
    for path in (out / "data").iterdir():
        assert re.fullmatch(r"[a-z]+-[a-zA-Z0-9]+(_[a-z]+-[a-zA-Z0-9]+)*_data\.csv", path.name)
        text = path.read_bytes().decode("utf-8")
        assert text.startswith("participant,")
        header, *rows = csv.reader(text.splitlines())
        assert len(set(header)) == len(header)
        assert all(len(row) == len(header) for row in rows)
        columns |= set(header)
    assert sorted(item["name"] for item in description["variableMeasured"]) == sorted(columns)
    assert {"rating", "x", "age", "passed"} <= columns


def test_text_stays_text_in_xlsx(running):
    export = study.export(running, format="xlsx", prolific_ids=True)
    cells = [
        *(
            c
            for row in openpyxl.load_workbook(export.folder / "data.xlsx")["participants"]
            for c in row
        ),
        *(c for row in openpyxl.load_workbook(export.prolific_ids).active for c in row),
    ]
    found = [(cell.value, cell.data_type) for cell in cells if cell.value in ("=1+1", LONG_ID)]
    assert found == [("=1+1", "s"), (LONG_ID, "s"), ("=1+1", "s")]
    back, live = study.load_data(export.folder), study.load_data(running)
    pd.testing.assert_frame_equal(back.participants, live.participants)


@pytest.mark.parametrize("format", ["csv", "psych-ds", "xlsx"])
@pytest.mark.parametrize("task", RESPONSES)
def test_an_export_reads_back_and_stays_marked(tmp_path, monkeypatch, task, format):
    monkeypatch.setattr(exports, "_SHEET_ROWS", 100)
    data = simulated(task)
    back = study.load_data(study.write_data(data, tmp_path, format=format).folder)
    assert (back.simulated, back.design) == (True, data.design)
    assert back.tables().keys() == data.tables().keys()
    for name, table in data.tables().items():
        assert table["simulated"].all()
        exact = format != "xlsx"  # A workbook holds 16 digits.
        pd.testing.assert_frame_equal(back.tables()[name], table, check_exact=exact)


@pytest.mark.parametrize("format", ["csv", "xlsx"])
@pytest.mark.parametrize("arrivals", [["decline"], ["consent"], ["decline", "decline", "consent"]])
def test_nearly_empty_tables_read_back(folder, serve, arrivals, format):
    client = serve(folder)
    for action in arrivals:
        Participant(client, folder).do(action)
    back = study.load_data(study.export(folder, format=format).folder)
    pd.testing.assert_frame_equal(back.participants, study.load_data(folder).participants)


@pytest.mark.parametrize("format", ["csv", "psych-ds", "xlsx"])
def test_conditions_blocks_and_questionnaires_read_back(tmp_path, serve, format):
    folder = extend(
        make_study(tmp_path / "study", "numbers", targets_per_set=2),
        """
        [conditions.none]
        [conditions.NA]
        [[blocks]]
        name = "first"
        practice = true
        targets_per_set = 1
        [[blocks]]
        name = "total"
        [bonus]
        per_point = 0.25
        [[questionnaires]]
        name = "closing"
        items = [
            { name = "how", type = "text", text = "How?" },
            { name = "hours", type = "number", text = "Hours?" },
        ]
        """,
    )
    client = serve(folder)
    texts = ["=1+1", "007", "NA", 'one,\n"two"']
    for words, hours in zip(texts, [-99, 1, 2.5, 3], strict=True):
        person = Participant(client, folder).begin()
        for position in range(len(person.state["trials"])):
            answer = {"position": position, "response": {"yes": True}, "rt_ms": 900}
            person.do("answers", {"answers": [answer]})
        person.do("questionnaire", {"name": "closing", "answers": {"how": words, "hours": hours}})
        person.do("finish")
    back = study.load_data(study.export(folder, format=format).folder)
    assert back.questionnaires["answer"].dropna().tolist() == texts
    assert back.questionnaires["value"].dropna().tolist() == [-99, 1, 2.5, 3]
    for name, table in study.load_data(folder).tables().items():
        pd.testing.assert_frame_equal(back.tables()[name], table)


def test_a_prediction_row_describes_the_function_chosen():
    data = simulated("prediction")
    trial, row = data.design.trials_for(1)[0], data.trials.iloc[0]
    assert (row["truth"], row["target"]) == (trial.answer["b"], trial.stimulus["b"]["target"])
    assert (row["kernel"], row["a_n"]) == (trial.hidden["b"]["kernel"], trial.hidden["a"]["n"])
    shown = data.points.query("participant == 'sim0000' and trial == 1 and function == 'b'")
    assert shown["y"].tolist() == trial.stimulus["b"]["y"]


@pytest.mark.parametrize("format", ["csv", "psych-ds", "xlsx"])
def test_an_export_of_the_first_release_still_opens(tmp_path, format):
    """The folders hold one simulated participant, and are never to be regenerated."""
    data = study.load_data(Path(__file__).parent / "released" / format)
    assert (data.simulated, data.design.trials, len(data.points)) == (True, 2, 4)
    rows = data.trials[["trial", "rating", "rt_ms"]].to_numpy().tolist()
    assert rows == [[1, 10, 901], [2, 20, 902]]
    assert data.checks["given"].tolist() == ["rating=30"]
    assert data.participants[["flags", "gender"]].to_numpy().tolist() == [["attention", "ñ"]]
    again = study.load_data(study.write_data(data, tmp_path, format=format).folder)
    pd.testing.assert_frame_equal(again.trials, data.trials)


def test_an_export_replaces_nothing(folder):
    with pytest.raises(InputError, match="not an empty folder"):
        study.export(folder, out=folder)
    assert study.export(folder).folder != study.export(folder).folder


def test_a_damaged_export_is_named(tmp_path):
    study.write_data(simulated("numbers"), tmp_path)
    (tmp_path / "trials.csv").write_text("participant,trial\nsim0000,1\n")
    with pytest.raises(InputError, match=r"trials\.csv has lost its column 'set'"):
        study.load_data(tmp_path)
    (tmp_path / "export.json").write_text("{")
    with pytest.raises(InputError, match=r"export\.json is damaged"):
        study.load_data(tmp_path)


def test_an_interrupted_export_leaves_nothing(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(exports, "_write_json", interrupt)
    with pytest.raises(KeyboardInterrupt):
        study.write_data(simulated("numbers"), tmp_path / "out")
    assert not any(tmp_path.iterdir())
