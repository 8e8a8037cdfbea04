import contextlib
import gzip
import io
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inducta import InputError, tables
from inducta.tables.sentinels import missing_codes

CLEAN = "dose,größe\n1,2.5\n2,1234.25\n3,-4\n"


def saved(write):
    buffer = io.BytesIO()
    write(pd.read_csv(io.StringIO(CLEAN)), buffer)
    return buffer.getvalue()


SPELLINGS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "decimal commas": "dose;größe\n1;2,5\n2;1.234,25\n3;-4\n",
    "thousands": 'dose,größe\n1,2.5\n2,"1,234.25"\n3,−4\n',
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "percentages": "dose,größe\n1,2.5%\n2,1234.25 %\n3,-4%\n",
    "two files joined": "dose,größe\n1,2.5\n2,1234.25\ndose,größe\n3,-4\n",
    "footnote": CLEAN + "\nSource: the second run\n",
    "spaces before quotes": 'dose, k, größe\n1, "a,b", 2.5\n2, "c,d", 1234.25\n3, "e,f", -4\n',
    "old mac": CLEAN.replace("\n", "\r"),
    "title": "Pilot: second run\n# by the lab\n\n" + CLEAN,
    "export details": "Exported:,Monday\nRows:,3\n\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n", "\n\n") + ",\n,\n",
    "empty column": CLEAN.replace("\n", ",\n"),
    "capitals": CLEAN.replace("dose,", " DOSE , "),
    "units": CLEAN.replace("größe\n", "größe\n(mg),[cm]\n"),
    "total": CLEAN + "Total,1232.75\n",
    "mean and sd": CLEAN + "\nMean,410.9\nSD,713.0\n",
    "aligned": "  dose   größe\n     1     2.5\n     2 1234.25  \n     3      -4\n",
    "write.table": '"dose" "größe" "k"\n"1" 1 2.5 "a b"\n"2" 2 1234.25 NA\n"3" 3 -4 "\\"c"\n',
    "write.table, commas": '"dose" "größe"\n1 2,5\n2 1234,25\n3 -4\n',
    "write.table, bare": "k dose größe\na 1 2,5\nb 2 1234,25\nc 3 -4\n",
    "write.csv2": '"";"dose";"größe"\n"1";1;2,5\n"2";2;1234,25\n"3";3;-4\n',
    "short rows": "dose;größe;k\n1;2,5\n2;1234,25;a\n3;-4,0;b\n",
    "row names and a word": ",dose,größe,k\n0,1,2.5,skip\n1,2,1234.25,7\n2,3,-4,8\n",
    "qualtrics": 'dose,größe\nHow much?,"How\nlarge?"\n'
    + '"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"\n1,2.5\n2,1234.25\n3,-4\n',
    "qualtrics, two rows": "ResponseId,dose,größe\nResponse ID,How much?,How large?\n"
    + "R_a,1,2.5\nR_b,2,1234.25\nR_c,3,-4\n",
    "long cells": f'dose,größe,k\n1,2.5,"a,\nb"\n2,1234.25,{"x" * 200_000}\n3,-4,\n',
    "xlsx": saved(lambda frame, to: frame.to_excel(to, index=False, startrow=2, startcol=1)),
    "parquet": saved(lambda frame, to: frame.set_index("dose").to_parquet(to)),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_gives_the_clean_values(read, name):
    frame = read(SPELLINGS[name])
    assert tables.numbers(frame, "dose").tolist() == [1, 2, 3]
    assert tables.numbers(frame, "Größe").tolist() == [2.5, 1234.25, -4]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_true_minus_sign_alone_does_not_change_the_encoding(read, encoding):
    frame = read(("x,y\n" + "1,−0.23\n" * 40).encode(encoding))
    assert frame.to_dict("list") == {"x": [1] * 40, "y": [-0.23] * 40}


def test_a_column_is_found_whatever_joins_its_words(read):
    assert tables.find_column(read("Length Scale,y\n1,2\n"), "length_scale") == "Length Scale"


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert tables.read_table("-")["dose"].tolist() == [1, 2, 3]


def test_rows_keep_their_number_in_the_file(read):
    assert read("Title\n\nx,y\n1,2\n\n3,4\n").index.tolist() == [4, 6]


def test_whole_numbers_are_integers_despite_empty_rows(read):
    assert read("x,y\n1,2.0\n\n3,4.0\n").dtypes.tolist() == ["int64", "int64"]


def test_a_file_without_a_header_loses_no_row(read):
    assert read("1,2\n3,4\n").to_dict("list") == {"column1": [1, 3], "column2": [2, 4]}
    assert read("p1,2\np2,4\n").to_dict("list") == {"column1": ["p1", "p2"], "column2": [2, 4]}


def test_a_first_column_of_names_is_no_header(read):
    assert read("Ann,1,5.4\nBo,2,5.9\nCy,1,4.8\n")["column1"].tolist() == ["Ann", "Bo", "Cy"]
    assert read("Ann,31\nBo,28\nCy,45\n")["column2"].tolist() == [31, 28, 45]
    assert len(read("Chad,1980,,,\nChad,1981,,,\n" + "Chad,1982,4,1,7\n" * 4)) == 6


def test_the_headers_of_pandas_and_r(read):
    assert read("0,1\n0.0,0.2\n0.34,0.08\n").to_dict("list") == {"0": [0, 0.34], "1": [0.2, 0.08]}
    assert list(read(",0,1\n0,3,4\n1,5,2\n")) == ["column1", "0", "1"]
    assert read('"","y"\n"1",5.13\n"2",5.5\n')["y"].tolist() == [5.13, 5.5]


def test_the_user_can_say_whether_there_is_a_header(read):
    content = "0,1\n0.5,0.9\n1.5,0.1\n"
    assert read(content, header=True)["1"].tolist() == [0.9, 0.1]
    assert read(content, header=False)["column2"].tolist() == [1, 0.9, 0.1]


def test_what_comes_late_in_a_long_file_counts(read):
    frame = read("a;b;c\n" + "1;2;3\n" * 30_000 + "1,5;n/a;x\n1;2\n")
    assert frame["a"].sum() == 30_002.5
    assert frame["b"].isna().sum() == 1
    assert frame["c"].tolist()[-3:-1] == ["3", "x"]


@pytest.mark.parametrize(
    ("values", "code"),
    [("3.3 5.0 -99 4.1", "-99"), ("1 2 3 999.0", "999"), ("310 2400 -99 880", "-99")],
)
def test_a_number_that_may_mean_missing_is_a_question(read, values, code):
    content = "y,other\n" + "".join(f"{value},1\n" for value in values.split())
    assert tables.numbers(read(content), "other").tolist() == [1] * 4
    with pytest.raises(InputError, match=f"y is {code} in row [45].*--missing {code};"):
        tables.numbers(read(content), "y")
    assert tables.numbers(read(content, missing=[code]), "y").isna().sum() == 1
    assert tables.numbers(read(content, missing=["NA"]), "y").notna().all()


@pytest.mark.parametrize("values", ["60 72 99 85", "-140 -99 20 130", "99 120 135", "-1 0 1 1"])
def test_the_same_numbers_among_their_like_are_data(read, values):
    frame = read("\n".join(["y", *values.split()]))
    assert tables.numbers(frame, "y").tolist() == list(map(float, values.split()))


def test_small_codes_count_only_beside_a_scale_or_many_times():
    assert missing_codes(np.array([1, 2, 3, 4, 5, 9, 9.0])) == [9]
    assert missing_codes(np.array([1, 3, 5, 7, 9, 9.0])) == []
    assert missing_codes(np.array([-1, -1, *np.linspace(0.3, 2, 20)])) == [-1]
    assert missing_codes(np.array([-1, -1, *np.linspace(0, 2, 20)])) == []


def test_a_first_row_of_many_lines(read):
    frame = read('k,y\n"' + "line\n" * 30_000 + '",1\nb,2\n')
    assert frame["y"].tolist() == [1, 2]


def test_eight_digits_are_a_date_only_when_asked(read):
    frame = read("a,b\n20231210,1122023\n20240102,31012024\n")
    assert tables.numbers_or_dates(frame, "a").tolist() == [20231210, 20240102]
    assert tables.numbers_or_dates(frame, "a", date_order="ymd").dt.day.tolist() == [10, 2]
    assert tables.numbers_or_dates(frame, "b", date_order="dmy").dt.month.tolist() == [12, 1]


def test_numbers_can_be_names(read):
    assert list(read("id,2019,2020\np1,2,3\np2,4,5\n")) == ["id", "2019", "2020"]


def test_rows_that_resemble_units_or_a_summary_are_kept(read):
    assert read("id,y\n-,-\nAB,1\nSD,2\n").index.tolist() == [2, 3, 4]


def test_error_codes_are_no_category(read):
    frame = read("k,y\n#NULL!,1\n#N/A,2\nnull,3\ntest,4\n")
    assert frame["k"].isna().tolist() == [True, True, False, False]


@pytest.mark.parametrize(
    ("typed", "decimal"), [("1,5", None), ("1,5", ","), ("1.5", None), ("1,500", None)]
)
def test_a_workbooks_numbers_do_not_depend_on_its_text(read, typed, decimal):
    book = io.BytesIO()
    pd.DataFrame({"typed": typed, "y": [1.234, 2.345, 7], "z": 1e22}).to_excel(book, index=False)
    frame = read(book.getvalue(), decimal=decimal)
    assert frame["y"].tolist() == [1.234, 2.345, 7]
    assert frame["z"].tolist() == [1e22] * 3


def test_merged_cells_hold_for_all_their_rows_and_charts_are_no_table(read):
    book = io.BytesIO()
    frame = pd.DataFrame({"id": list("aabb"), "trial": [1, 2, 1, 2], "y": 0.5})
    with pd.ExcelWriter(book, engine="xlsxwriter") as writer:
        frame.set_index(["id", "trial"]).to_excel(writer)
        chart = writer.book.add_chart({"type": "line"})
        chart.add_series({"values": "=Sheet1!$C$2:$C$5"})
        writer.book.add_chartsheet().set_chart(chart)
        writer.book.add_worksheet("Empty")
    assert read(book.getvalue()).to_dict("list") == frame.to_dict("list")
    with pytest.raises(InputError, match="empty"):
        read(book.getvalue(), sheet="empty")


def test_missing_numbers_are_nan_but_words_stay_words(read):
    frame = read("drug,y\nnone,n/a\nNone,#DIV/0!\nlow,\nhigh,3\n")
    assert frame["drug"].tolist() == ["none", "None", "low", "high"]
    assert frame["y"].isna().tolist() == [True, True, True, False]


def test_sets_and_long_identifiers_stay_text(read):
    frame = read("id\tThe Set\ty\n12345678901234567890\t16,8\t0.5\n1\t4\t1\n", text=["the_set"])
    assert frame.to_dict("list") == {
        "id": ["12345678901234567890", "1"],
        "The Set": ["16,8", "4"],
        "y": [0.5, 1],
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("x,y\n", "no rows"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x81", "not a table"),
        (b"PK\x03\x04 broken", "data.csv"),
        (b"PAR1\x15 broken", "data.csv"),
        ("x,z\n1,2\n", "no column 'y'. The columns are: x, z"),
        ("x,y\n1,2\n2,about 3\n3,4\n", "Row 3 of column 'y' holds 'about 3'"),
        ("x,y\n1,oops\n2,3\n3,4\n4,5\n", "Row 2 of column 'y' holds 'oops'"),
        ("x,y\n1,2\n2,inf\n", "Row 3 of column 'y' holds 'inf', which is not finite"),
        ("x,y\n1,2\n2,3,5\n3,4\n", "Row 3 has more cells"),
        ("x\ty\n1\t1,234\n2\t963\n", "decimals or thousands"),
        ("x;y\n1;1.234\n2;963\n", "decimals or thousands"),
        ("x;y\n1;1.234\n2;2.345\n", "decimals or thousands"),
        ('k,y\n"1,2","3,000"\n"1,3",400\n', "decimals or thousands"),
        pytest.param("x\ty\n" + "1\t2\n" * 6000 + "1\t1,234\n", "or thousands", id="late comma"),
        ('k,y\n"a,1\nb,2\n"c,3\nd,4\n', "quotation mark in line 2"),
        ('y,k\n1,a\n2,"b\n3,c\n', "quotation mark in line 3"),
        ("x,y\n1,١٢\n", "not a number"),
        ("x,y\n0,1,2\n1,3,4\n", "row.names = FALSE"),
        ('[{"x":1,"y":2},\n{"x":2,"y":3}]', "not a table"),
        ("y\n1,5\n2,25\n", "--decimal"),
        ("In,Out\nx,y\n1,2\n3,4\n5,6\n", "could be the header"),
        ("0,1\n0.5,0.9\n1.5,0.1\n", "--header or --no-header"),
        ("k,1,2,3\nAnn,3,1,2\nBo,2,2,5\n", "--header or --no-header"),
        ('y,z\n"1,2",0.5\n3,1\n"2,4",7\n', "holds '1,2', which is not a number"),
        ('y,z\n"1,2",5\n3,1\n"4,2",7\n', "pass --decimal ,"),
        ("y\tz\n1,2\t5\n1,3\t1\n", "holds '1,2', which is not a number"),
        ("x,y\n1,12%\n2,0.5\n", "'0.5' among percentages"),
        ("x,y\n1,5\n2,none\n3,7\n", "--missing none"),
        (b"\x1f\x8b\x08 broken", "damaged"),
        ("y,y\n1,2\n", "y (column 1), y (column 2)"),
    ],
)
def test_a_message_names_the_cause(read, content, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        tables.numbers(read(content), "y")


def test_the_decimal_mark_can_be_named(read):
    assert read("x;y\n1;1.234\n2;963\n", decimal=",")["y"].tolist() == [1234, 963]
    assert read("x;y\n1;1.234\n2;963\n", decimal=".")["y"].tolist() == [1.234, 963]
    assert read("y\n1,5\n2,25\n", decimal=",")["y"].tolist() == [1.5, 2.25]


def test_a_workbook_with_two_tables_needs_a_sheet(tmp_path):
    path = tmp_path / "book.xlsx"
    sheets = {name: pd.DataFrame({"x": [1], "y": [y]}) for name, y in [("One", 1), ("Two", 2)]}
    tables.write_xlsx(sheets, path)
    with pytest.raises(InputError, match="One, Two"):
        tables.read_table(path)
    assert tables.read_table(path, sheet="two")["y"].tolist() == [2]


@pytest.mark.parametrize(
    "days",
    [
        ("2024-01-02", "2024-01-31"),
        ("2024/1/2", "2024/1/31"),
        ("02/01/2024", "31/01/2024"),
        ("1/2/2024", "1/31/2024"),
        ("02.01.24", "31.01.24"),
        ("2 Jan 2024", "31 January 2024"),
        ("02-Jan-24", "31-JAN-24"),
        ("2 Jan 2024 01:00 GMT+1", "Tue Jan 30 2024 19:00:00 GMT-0500 (Eastern Standard Time)"),
        ("1/2/2024 12:00 AM", "1/31/2024 0:00"),
        ("2024-01-02T01:00:00+01:00", "2024-01-31T00:00:00Z"),
    ],
)
def test_dates(read, days):
    frame = read("day,y\n{},1\n,2\n{},3\n".format(*days))
    times = tables.numbers_or_dates(frame, "day")
    assert times.tolist() == [pd.Timestamp(2024, 1, 2), pd.NaT, pd.Timestamp(2024, 1, 31)]


def test_an_open_date_order_is_never_guessed(read):
    frame = read("day,y\n01/02/2024,1\n01/03/2024,2\n")
    with pytest.raises(InputError, match="--date-order dmy or --date-order mdy"):
        tables.numbers_or_dates(frame, "day")
    assert tables.numbers_or_dates(frame, "day", date_order="dmy").dt.month.tolist() == [2, 3]
    with pytest.raises(InputError, match="--date-order dmy or --date-order ymd"):
        tables.numbers_or_dates(read("day,y\n24/01/02,1\n24/01/03,2\n"), "day")


def test_an_impossible_date_names_its_row(read):
    with pytest.raises(InputError, match="Row 3 of column 'day' holds '2024-02-30'"):
        tables.numbers_or_dates(read("day,y\n2024-01-30,1\n2024-02-30,2\n"), "day")


def test_polars_frames_and_mistyped_columns():
    frame = tables.as_frame(pl.DataFrame({"y": ["1", "2", "x"], "g": ["a", "b", "1"]}))
    assert tables.mostly_numbers(frame, "y")
    assert not tables.mostly_numbers(frame, "g")


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("tables") / "data.csv"


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=8))
def test_written_numbers_come_back_exactly(scratch, values):
    tables.write_csv(pd.DataFrame({"x": range(len(values)), "y": values}), scratch)
    frame = tables.read_table(scratch, missing=(), summary_rows="keep")
    np.testing.assert_array_equal(tables.numbers(frame, "y"), values)


@settings(max_examples=100)
@given(
    st.lists(st.sampled_from([*'xy12.,;\t\n\n "-/é', "NA", "1/2/2024", "Jan 2024"]), max_size=30)
)
def test_any_text_gives_finite_values_or_an_input_error(scratch, pieces):
    scratch.write_text("".join(pieces), encoding="utf-8")
    with contextlib.suppress(InputError):
        frame = tables.read_table(scratch)
        for name in frame:
            assert np.isfinite(tables.numbers_or_dates(frame, name).dropna().to_numpy()).all()
