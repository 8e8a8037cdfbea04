import contextvars

import numpy as np
import pandas as pd
import pytest

from inducta import InputError, tables

RNG = np.random.default_rng(0)
DATA = pd.DataFrame(
    {
        "id": np.repeat(["Ann", "Bo", "Cy", "Di"], 10),
        "x": RNG.integers(1, 50, 40),
        "y": RNG.normal(6, 1, 40).round(1),
    }
)


def statistics(frame, *names, label="Итог"):
    rows = frame[["x", "y"]].agg(list(names)).round(2)
    return rows.assign(id=[label + "!" * i for i in range(len(names))])[["id", "x", "y"]]


def by_person(*names, label="Σ"):
    return [t for _, own in DATA.groupby("id") for t in (own, statistics(own, *names, label=label))]


LAYOUTS = {
    "total": ([DATA, statistics(DATA, "sum")], [42]),
    "total on top": ([statistics(DATA, "sum"), DATA], [2]),
    "total in the middle": ([DATA[:20], statistics(DATA, "sum"), DATA[20:]], [22]),
    "no label": ([DATA, statistics(DATA, "sum", label="")], [42]),
    "one column": ([DATA, statistics(DATA, "sum").assign(x=None)], [42]),
    "mean and sd": ([DATA, statistics(DATA, "mean", "std")], [42, 43]),
    "describe": (
        [DATA, statistics(DATA, "count", "mean", "std", "min", "median", "max")],
        [42, 43, 44, 45, 46, 47],
    ),
    "subtotals": (by_person("sum"), [12, 23, 34, 45]),
    "and their total": ([*by_person("sum"), statistics(DATA, "sum")], [12, 23, 34, 45, 46]),
    "each person's mean and sd": (by_person("mean", "std"), [12, 13, 24, 25, 36, 37, 48, 49]),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_summary_rows_show_in_their_numbers(read, name):
    parts, rows = LAYOUTS[name]
    content = pd.concat(parts).to_csv(index=False)
    frame = read(content)
    assert frame.to_dict("list") == DATA.to_dict("list")
    assert [list(note.rows) for note in tables.left_out(frame)] == [rows]
    assert len(read(content, summary_rows="keep")) == 40 + len(rows)


def test_a_grand_total_bears_out_a_lone_subtotal(read):
    frame = read("id,x,y\na,1,10\nb,2,11\na Total,3,21\nc,3,12\nd,4,13\nGrand Total,10,46\n")
    assert frame["id"].tolist() == list("abcd")


def test_a_total_under_a_long_table(read):
    frame = read("trial,y\n" + "".join(f"{i},2\n" for i in range(50_000)) + "Summe,100000\n")
    assert frame["trial"].tolist() == list(range(50_000))


@pytest.mark.parametrize("row", [0, 17, 39])
def test_an_infinity_matches_nothing(read, row):
    frame = DATA.assign(
        id=[f"p{i}" for i in range(40)], y=DATA["y"].mask(DATA.index == row, np.inf)
    )
    assert len(read(frame.to_csv(index=False))) == 40
    assert len(read(frame[["id", "y"]].to_csv(index=False))) == 40


def test_a_total_of_the_data_and_their_total(read):
    once = pd.concat([DATA, statistics(DATA, "sum")])
    assert len(read(pd.concat([once, statistics(once, "sum")]).to_csv(index=False))) == 40


def test_a_level_named_average_is_data(read):
    assert len(read("ability,x,y\nlow,1,10\nhigh,2,11\nvery high,3,12\naverage,4,13\n")) == 4


def test_a_total_that_does_not_add_up_is_a_question(read):
    content = DATA.to_csv(index=False) + "Total,700,200\n"
    with pytest.raises(InputError, match=r"row 42 \(Total, 700.*--summary-rows drop"):
        read(content)
    assert len(read(content, summary_rows="drop")) == 40


def test_small_tables_of_ratings_lose_no_row(read):
    rng = np.random.default_rng(1)
    for rows in rng.integers(4, 30, 150):
        frame = pd.DataFrame(rng.integers(1, 8, (rows, rng.integers(1, 4)))).add_prefix("item")
        frame.insert(0, "id", [f"p{i}" for i in range(rows)])
        assert len(read(frame.to_csv(index=False))) == rows


def test_python_is_warned_and_the_frame_remembers(read, tmp_path):
    content = "Pilot\n\n" + pd.concat(LAYOUTS["total"][0]).to_csv(index=False)
    with pytest.warns(UserWarning, match="row 1 of data.csv: text above.*row 44 of data.csv: tot"):
        frame = contextvars.Context().run(read, content)
    y = tables.numbers(frame, "y")
    assert [note.rows for note in tables.left_out(y, y.index == 5)] == [(1,), (44,), (5,)]
    frame.to_parquet(tmp_path / "copy.parquet")
    assert tables.left_out(tables.read_table(tmp_path / "copy.parquet")) == []


@pytest.mark.parametrize("names", [["std"], ["count"], ["min", "max"]])
def test_statistics_without_a_mean_are_a_question(read, names):
    content = pd.concat([DATA, statistics(DATA, *names)]).to_csv(index=False)
    with pytest.raises(InputError, match="--summary-rows drop"):
        read(content)
    assert read(content, summary_rows="drop")["y"].tolist() == DATA["y"].tolist()


def test_a_new_group_whose_coarse_values_are_the_least_is_data(read):
    assert len(read("k,x,y\n" + "a,1,1\na,2,3\na,3,1\n" * 4 + "b,1,1\n")) == 13
