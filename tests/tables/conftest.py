import pytest

from inducta import tables
from inducta.tables.omissions import collecting


@pytest.fixture(autouse=True)
def _no_warnings_of_rows_left_out():
    with collecting():
        yield


@pytest.fixture
def read(tmp_path):
    def run(content, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return tables.read_table(path, **options)

    return run
