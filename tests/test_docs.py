"""The code in the documentation runs."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.study.helpers import extend

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^( *)```(python|sh)\n(.*?)^\1```", re.DOTALL | re.MULTILINE)
PAGES = [
    path
    for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    if BLOCK.search(path.read_text(encoding="utf-8"))
]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_page(page, folder, cli):
    namespace = {"__name__": "__main__"}
    for indent, language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        code = re.sub(f"(?m)^{indent}", "", code)
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
            continue
        run_commands(code, cli)


def run_commands(code, cli):
    for line in code.replace("\\\n", " ").splitlines():
        if words := shlex.split(line, comments=True):
            assert words[0] == "inducta", line
            outcome = cli(*words[1:])
            assert outcome.status == 0, f"{line}\n{outcome.err}"


def test_the_follow_up_goes_from_power_to_a_report(folder, cli):
    page = (ROOT / "docs" / "tutorials" / "follow-up.md").read_text(encoding="utf-8")
    for language, code in re.findall(r"(?ms)^```(console|toml)\n(.*?)^```", page):
        if language == "toml":
            extend(Path("follow-up"), code)
        else:
            code = code.replace("16,24,40", "16 --simulations 5").replace("ants 80", "ants 8")
            run_commands(code, cli)
    assert "by condition" in Path("rehearsal/report/index.html").read_text(encoding="utf-8")


NOTEBOOKS = [
    path
    for path in sorted((ROOT / "docs" / "tutorials").glob("*.md"))
    if "{.marimo}" in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("page", NOTEBOOKS, ids=lambda path: path.name)
def test_tutorial(page, folder):
    shutil.copy(page, page.name)
    command = [sys.executable, "-m", "marimo", "export", "html", page.name, "-o", "out.html"]
    environment = {**os.environ, "MARIMO_SERVER_SKIP_UPDATE_CHECK": "1"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    assert done.returncode == 0, done.stderr


def test_the_dots_task_with_its_model_gets_every_command(folder, cli):
    reference, guide = (
        (ROOT / "docs" / name).read_text(encoding="utf-8")
        for name in ("study-reference.md", "paradigms.md")
    )

    def blocks(page, language):
        return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page)

    (task,) = [code for code in blocks(reference, "python") if "class Dots" in code]
    Path("dots.py").write_text("\n".join([task, *blocks(guide, "python")]), encoding="utf-8")
    Path("dots.js").write_text(blocks(reference, "js")[0], encoding="utf-8")
    run_commands(blocks(guide, "console")[0].replace("5,10", "5 --simulations 5"), cli)
    shutil.move("my-study/simulated/counting", "elsewhere")
    found = cli("study", "analyze", "elsewhere", "--task", "dots.py", "--json").json()
    gain = found["results"]["models"]["fits"]["counting"]["population"][0]
    assert gain["lower"] < 0.9 < gain["upper"]
