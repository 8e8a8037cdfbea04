import pytest

from inducta import InputError, tables

TRIALS = "n,rating\n1,{0}0\n2,{0}5\n"


@pytest.fixture
def folder(tmp_path):
    def run(files, **options):
        for name, content in files.items():
            (tmp_path / name).write_text(content)
        return tables.read_table(tmp_path, **options)

    return run


def test_endings_and_names_match_in_any_case(folder):
    files = {"007.csv": TRIALS.format(1), "7.CSV": TRIALS.format(2).upper()}
    frame = folder(files | {"9.tsv": TRIALS.format(3).replace(",", "\t")})
    assert frame.to_dict("list") == {
        "n": [1, 2] * 3,
        "rating": [10, 15, 20, 25, 30, 35],
        "participant": ["007", "007", "7", "7", "9", "9"],
    }
    assert frame.index[2] == "2 of 7.CSV"
    assert tables.left_out(frame) == []


def test_every_file_left_out_is_named(folder):
    files = {f"{i}.csv": TRIALS.format(i) for i in (1, 2, 3)}
    others = {
        "3 (1).csv": TRIALS.format(3),
        "2 - Copy.csv": "n,rating\n1,20\n",
        "4.csv": "n,rating\n",
        "ages.csv": "who,age\n1,30\n",
        "plan.pdf": "%PDF",
    }
    frame = folder(files | others | {".DS_Store": ""})
    assert frame["rating"].tolist() == [10, 15, 20, 25, 30, 35]
    assert {note.file for note in tables.left_out(frame)} == set(others)


def test_two_people_may_answer_alike_and_one_may_have_two_sessions(folder):
    session = "participant,n,rating\np1,1,{}\n"
    files = {"a.csv": TRIALS.format(1), "b.csv": TRIALS.format(1)}
    frame = folder(files | {"first.csv": session.format(4), "second.csv": session.format(5)})
    assert frame["participant"].tolist() == ["a", "a", "b", "b", "p1", "p1"]


def test_two_versions_that_differ_are_refused(folder):
    with pytest.raises(InputError, match=r"9 \(1\).csv and 9.csv .* differ"):
        folder({"9.csv": TRIALS.format(1), "9 (1).csv": TRIALS.format(2)})


def test_a_code_is_found_across_files(folder):
    files = {"a.csv": TRIALS.format(1), "b.csv": "n,rating\n1,-99\n"}
    with pytest.raises(InputError, match=r"row 2 of b\.csv"):
        tables.numbers(folder(files), "rating")
    assert tables.numbers(folder(files, missing=[-99]), "rating").isna().sum() == 1


@pytest.mark.parametrize("code", ["-99", -99, [-99]])
def test_one_code_for_missing_is_not_split_into_its_characters(tmp_path, code):
    (tmp_path / "a.csv").write_text("x,y\n9,1\n2,-99\n5,3\n")
    frame = tables.read_folder(tmp_path, missing=code).fillna(0)
    assert (frame["x"].tolist(), frame["y"].tolist()) == ([9, 2, 5], [1, 0, 3])
