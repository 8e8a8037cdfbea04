import numpy as np
import pandas as pd
import pytest

from inducta import InputError, tables


def test_one_number_is_one_label_but_two_spellings_are_two():
    found = tables.levels(pd.Series([7, "7", 7.0, "7.0", "007", "1.10", "1.1", "10", None]))
    assert found.tolist()[:-1] == ["7", "7", "7", "7", "007", "1.10", "1.1", "10"]
    assert found.categories.tolist() == ["1.1", "1.10", "007", "7", "10"]
    assert found.codes[-1] == -1


def test_ids_ignore_case_and_other_levels_do_not():
    column = pd.Series(["Aa", "AA", "aa"], name="id")
    assert len(tables.levels(column).categories) == 3
    assert tables.labels(column.to_frame(), "ID").tolist() == ["Aa"] * 3
    assert tables.labels(column.to_frame(), "id", like=["aA"]).tolist() == ["aA"] * 3


def test_none_is_a_level(read):
    frame = read("dose,y\n0,1\nnone,2\n5,3\nn/a,4\n10,5\n", text=["dose"])
    assert tables.levels(frame["dose"]).categories.tolist() == ["0", "5", "10", "none"]


def test_a_columns_own_order_is_kept():
    column = pd.Series(pd.Categorical(["high", "low"], ["low", "high"]))
    assert tables.levels(column).categories.tolist() == ["low", "high"]


def test_labels_that_were_read_as_one_number_are_refused(read):
    content = "version,y\n" + "1.1,3\n1.10,4\n" * 3
    with pytest.raises(InputError, match=r"both 1\.1 and 1\.10"):
        tables.levels(read(content)["version"])
    assert len(tables.levels(read(content, text=["version"])["version"]).categories) == 2


def test_a_missing_id_names_its_row(read):
    frame = read("id,y\np1,1\nnull,2\n")
    with pytest.raises(InputError, match="In row 3, id is null"):
        tables.labels(frame, "id")
    assert tables.labels(frame, "id", required=False).isna().tolist() == [False, True]


def test_yes_and_no():
    frame = pd.DataFrame({"ok": ["Yes", " n", True, 0, 1.0, "FALSE", None], "other": 2})
    np.testing.assert_array_equal(tables.yes_no(frame, "ok"), [1, 0, 1, 0, 1, 0, np.nan])
    with pytest.raises(InputError, match="In row 0, other is 2"):
        tables.yes_no(frame, "other")


def test_ids_typed_in_fullwidth_digits_are_the_same_people():
    assert tables.levels(pd.Series(["12", "１２"]), ids=True).tolist() == ["12", "12"]
