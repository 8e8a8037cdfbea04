import pandas as pd

from inducta import concepts
from inducta.display import Table, Verdict, as_text
from inducta.report.page import Section, Sheet, write_report

MARKUP = "<script>alert(1)</script>"


def write(out, *items):
    return write_report(out, title=MARKUP, lead=MARKUP, sections=[Section(MARKUP, items, MARKUP)])


def test_text_stays_text(tmp_path):
    sheet = Sheet("one", pd.DataFrame({MARKUP: [MARKUP]}), MARKUP)
    page = write(tmp_path, MARKUP, sheet, Verdict.of(MARKUP, MARKUP, [True])).read_text("utf-8")
    assert "<script>" not in page
    assert "&lt;script&gt;" in page


def test_a_new_report_removes_the_last_ones_files_and_no_others(tmp_path):
    frame = pd.DataFrame({"x": [1]})
    write(tmp_path, Sheet("old", frame, ""))
    (tmp_path / "tables" / "mine.csv").write_text("x")
    write(tmp_path, Sheet("new", frame, ""))
    assert {path.name for path in (tmp_path / "tables").iterdir()} == {"mine.csv", "new.csv"}


def test_results_and_figures_show_in_a_notebook():
    belief = concepts.number_game().observe([2, 4, 8])
    assert ">powers of 2</td>" in belief._repr_html_()
    assert "<svg" in belief.plot()._repr_svg_()


def test_figures_align_to_the_right_and_words_to_the_left():
    table = Table(["set", "p", "r"], [("2, 4", "<0.001", 0.5), ("16", "0.2", None)])
    assert as_text([table]).splitlines() == [
        "  set        p    r",
        "  2, 4  <0.001  0.5",
        "  16       0.2    –",
    ]
