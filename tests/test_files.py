import os

from inducta.files import run_file


def test_a_users_file_runs_as_it_stands_now(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.dont_write_bytecode", False)
    path = tmp_path / "model.py"
    for value in (1, 2):
        path.write_text(f"x = {value}")
        os.utime(path, (0, 0))
        assert run_file(path).x == value
