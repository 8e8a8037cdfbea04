import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inducta import InputError, tables
from inducta.files import writing

FRAME = pd.DataFrame({"text": ["=1+1", "{=A1}", "123456789012345678901234"], "y": [-1.5, None, 2]})


def test_xlsx_keeps_text_as_text(tmp_path):
    tables.write_xlsx({"data": FRAME}, tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx")["data"]
    assert [(cell.value, cell.data_type) for cell in sheet["A"][1:]] == [
        (text, "s") for text in FRAME["text"]
    ]
    assert [cell.value for cell in sheet["B"]] == ["y", -1.5, None, 2]


def test_csv_defuses_formulas_and_leaves_numbers_alone(tmp_path):
    tables.write_csv(FRAME, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().startswith(b"text,y\n'=1+1,-1.5\n")
    assert FRAME["text"][0] == "=1+1"


def test_an_interrupted_write_leaves_the_old_file_and_no_draft(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), writing(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.csv", "old")]


def test_xlsx_holds_every_kind_of_cell(tmp_path):
    noon = datetime.datetime(2024, 1, 31, 12)
    frame = pd.DataFrame(
        {
            "<when>": pd.to_datetime([noon, None], utc=True),
            "flag": [True, False],
            "count": pd.array([2**60, None], "Int64"),
            "y": [np.inf, 0.1],
            "kind": pd.Categorical([" a & b ", None]),
            "mixed": [1.5, "x"],
            "day": [noon.date(), None],
        }
    )
    tables.write_xlsx({"R&D": frame, "empty": frame[:0]}, tmp_path / "out.xlsx")
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert list(book["R&D"].values) == [
        tuple(frame),
        (noon, True, str(2**60), "inf", " a & b ", 1.5, datetime.datetime(2024, 1, 31)),
        (None, False, None, 0.1, None, "x", None),
    ]
    assert book["R&D"]["A1"].font.b
    assert list(book["empty"].values) == [tuple(frame)]


def test_xlsx_beyond_one_batch_and_column_z(tmp_path):
    frame = pd.DataFrame(np.arange(510 * 400).reshape(510, 400)).add_prefix("c")
    tables.write_xlsx({"data": frame}, tmp_path / "out.xlsx")
    pd.testing.assert_frame_equal(pd.read_excel(tmp_path / "out.xlsx", engine="calamine"), frame)


@pytest.mark.parametrize(
    ("sheets", "cause"),
    [({"a/b": FRAME}, "cannot name"), ({"a": pd.DataFrame({"k": ["x" * 40_000]})}, "Use CSV")],
)
def test_what_a_workbook_cannot_hold_is_refused(tmp_path, sheets, cause):
    with pytest.raises(InputError, match=cause):
        tables.write_xlsx(sheets, tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


PIECES = [*"='-+@a1,;\"<&é", "NA", "none", "a b", "a\nb", "a\x0bb", "_x0041_"]


@settings(max_examples=60, deadline=None)
@given(st.lists(st.lists(st.sampled_from(PIECES), min_size=1, max_size=3).map("".join), min_size=1))
def test_text_comes_back_as_it_was_typed(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "typed"
    frame = pd.DataFrame({"=text": texts, "y": 0.5})
    for write in (tables.write_csv, lambda frame, path: tables.write_xlsx({"a": frame}, path)):
        write(frame, path)
        back = tables.read_table(path, header=True, summary_rows="keep", text=["=text"])
        assert back.to_dict("list") == frame.to_dict("list")
