"""The docs' timeline, in real jsPsych."""

import os
import shutil
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from inducta import study
from tests.study.helpers import make_study
from tests.study.pages import doc_block, press, rate, sees, visit


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def hosted(export, site):
    """A web server with the files that the docs say to put on it, and so without the key."""
    if not (modules := os.environ.get("INDUCTA_JSPSYCH")):
        pytest.skip("INDUCTA_JSPSYCH does not name a node_modules folder with jsPsych in it")
    shutil.copytree(export / "plugin", site / "plugin")
    shutil.copy(export / "stimuli.json", site)
    (site / "node_modules").symlink_to(modules)
    (site / "index.html").write_text(doc_block("hosting.md", "initJsPsych"), encoding="utf-8")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=site)) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


# Each answers a trial, follows it if it is an attention check, and returns cells of its row.


def rate_plot(page, trial):
    expect(page.locator(".point")).to_have_count(len(trial.stimulus["x"]))
    rate(page, trial.answer.get("rating", 37))
    return {"rating": 37, "s": trial.hidden.get("s")}


def predict(page, trial):
    press(page, f"Function {trial.answer.get('choice', 'b').upper()}")
    page.get_by_role("slider").press("Home" if trial.answer.get("prediction", 1) < 0 else "End")
    press(page, "Next")
    return {"choice": "b", "prediction": 4.5, "truth": trial.answer.get("b")}


def judge(page, trial):
    expect(page.locator(".target")).to_have_text(str(trial.stimulus["target"]))
    yes = trial.answer.get("yes", True)
    press(page, "Yes" if yes else "No")
    return {"yes": 1, "target": trial.stimulus["target"]}


def categorize(page, trial):
    page.locator("button.category").nth(trial.answer.get("response", 1)).click()
    if not trial.instruction:
        sees(page, "Correct" if trial.answer["category"] == 1 else "Not correct")
        press(page, "Continue")
    return {"response": 1, "category": trial.answer.get("category")}


def draw(page, trial):
    key = "ArrowDown" if trial.answer.get("drawn", [1])[0] < 0 else "ArrowUp"
    for press_key in [key] * 40 + ["ArrowRight"] * 13:
        page.get_by_role("application").press(press_key)
    press(page, "Next")
    return {"item": trial.answer.get("item")}


def estimate(page, trial):
    rate(page, trial.answer.get("estimate", 30))
    return {"estimate": 30, "rate": trial.hidden.get("rate")}


TASKS = {
    "predictability": (rate_plot, {"trials": 2}),
    "prediction": (predict, {"trials": 2}),
    "numbers": (judge, {"targets_per_set": 2}),
    "categories": (categorize, {"trials": 2}),
    "drawing": (draw, {"trials": 2}),
    "dots.py": (estimate, {"trials": 2}),
}


@pytest.mark.parametrize("task", TASKS)
def test_a_run_comes_back_through_the_key(tmp_path, monkeypatch, open_browser, task):
    monkeypatch.chdir(tmp_path)
    for name, words in [("dots.py", "class Dots"), ("dots.js", "export function trial")]:
        (tmp_path / name).write_text(doc_block("study-reference.md", words), encoding="utf-8")
    answer, settings = TASKS[task]
    folder = make_study(tmp_path / "study", task, attention_checks=1, **settings)
    trials = study.load_study(folder).design.trials_for(2)
    export = study.export(folder, format="jspsych", lists=2, out=tmp_path / "stimuli").folder
    shutil.rmtree(folder)

    expected = []
    with hosted(export, tmp_path / "site") as url:
        page = visit(open_browser(), url, list=1)
        press(page, "Begin")
        with page.expect_download() as download:
            for trial in trials:
                if trial.instruction:
                    expect(page.get_by_role("heading")).to_contain_text(trial.instruction)
                cells = answer(page, trial)
                if not trial.instruction:
                    expected.append(cells)
        download.value.save_as(tmp_path / "results.csv")

    data = study.load_jspsych(tmp_path / "results.csv", export)
    assert data.trials[list(expected[0])].to_dict("records") == expected
    assert data.checks["passed"].tolist() == [True]
    assert (data.trials["rt_ms"] > 0).all()
