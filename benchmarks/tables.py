"""Reading and writing tables, beside PyArrow and XlsxWriter.

Alone, `python -m benchmarks.tables` prints the contests.
"""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import Call, Contest, Scaling, best_time


def trials(rows: int):
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "participant": [f"p{i // 100}" for i in range(rows)],
            "trial": np.arange(rows) % 100,
            "x": rng.random(rows),
            "y": rng.normal(size=rows).round(3),
        }
    )


def wide(rows: int, columns: int):
    import numpy as np
    import pandas as pd

    values = np.random.default_rng(0).normal(size=(rows, columns)).round(4)
    return pd.DataFrame(values).add_prefix("item")


def contests() -> Iterator[Contest]:
    import pandas as pd
    import pyarrow
    import pyarrow.csv

    from inducta import tables

    long = trials(1_000_000)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for job, frame in [("a million rows", long), ("3,000 columns", wide(300, 3000))]:
            tables.write_csv(frame, path)
            peers = {
                "PyArrow, to pandas": best_time(lambda: pyarrow.csv.read_csv(path).to_pandas()),
                "pandas": best_time(partial(pd.read_csv, path)),
            }
            yield Contest(
                f"`read_table`, {job}", best_time(partial(tables.read_table, path)), peers
            )

        peer = best_time(lambda: pyarrow.csv.write_csv(pyarrow.table(long), path))
        own = best_time(partial(tables.write_csv, long, path))
        yield Contest("`write_csv`, a million rows", own, {"PyArrow": peer})

        part, path = long.head(100_000), Path(folder, "table.xlsx")
        peer = best_time(partial(_xlsxwriter, part, path), warm_up=False)
        own = best_time(partial(tables.write_xlsx, {"data": part}, path))
        yield Contest("`write_xlsx`, 100,000 rows", own, {"XlsxWriter": peer})


def _xlsxwriter(frame, path: Path) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(path, {"constant_memory": True, "strings_to_urls": False}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(frame.itertuples(index=False, name=None)):
            sheet.write_row(number, 0, row)


def _read(suffix: str):
    def prepare(rows: int) -> Call:
        from inducta import tables

        path = Path(f"table.{suffix}")
        if suffix == "xlsx":
            tables.write_xlsx({"data": trials(rows)}, path)
        else:
            getattr(trials(rows), f"to_{suffix}")(path, index=False)
        return lambda: tables.read_table(path)

    return prepare


def _write(suffix: str):
    def prepare(rows: int) -> Call:
        from inducta import tables

        frame = trials(rows)
        if suffix == "csv":
            return lambda: tables.write_csv(frame, "table.csv")
        return lambda: tables.write_xlsx({"data": frame}, "table.xlsx")

    return prepare


SCALING = [
    Scaling("tables.read_table, CSV", "rows", (100, 100_000, 1_000_000), _read("csv")),
    Scaling("tables.read_table, Parquet", "rows", (100, 100_000, 1_000_000), _read("parquet")),
    Scaling("tables.read_table, xlsx", "rows", (100, 10_000, 100_000), _read("xlsx")),
    Scaling("tables.write_csv", "rows", (100, 100_000, 1_000_000), _write("csv")),
    Scaling("tables.write_xlsx", "rows", (100, 10_000, 100_000), _write("xlsx")),
]

if __name__ == "__main__":
    for contest in contests():
        peers = ", ".join(f"{name} {seconds:.3f} s" for name, seconds in contest.peers.items())
        print(f"{contest.job}: {contest.seconds:.3f} s; {peers}")
