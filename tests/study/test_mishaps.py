"""What costs studies their data, in Chromium."""

import shutil
import sqlite3
import subprocess
from contextlib import closing, contextmanager

import psutil
import pytest
from playwright.sync_api import expect

from inducta import study
from tests.study.helpers import (
    LINK,
    PID,
    Participant,
    Server,
    connect,
    edit,
    free_port,
    is_listening,
    make_study,
    ratings,
    served,
    wait_until,
)
from tests.study.pages import at_trial, begin, doc_block, marks, press, rate, sees, visit


@pytest.fixture
def folder(tmp_path):
    return make_study(tmp_path / "study", ask_age_and_gender=False)


def rate_and_store(page, rating):
    with page.expect_response("**/api/answers") as reply:
        rate(page, rating)
    assert reply.value.ok


def test_a_reload_or_the_same_link_resumes(folder, serve, open_browser):
    url, home = serve(folder).base_url, open_browser()
    page = begin(visit(home, url, **LINK), folder)
    rate_and_store(page, 10)
    shown = marks(page)
    page.reload()
    pages = [page, visit(home, url, **LINK), visit(open_browser(), url, **LINK)]
    for again in pages:
        at_trial(again, 2)
        assert marks(again) == shown
    press(pages[-1], "Withdraw")
    expect(pages[-1].get_by_role("dialog")).to_contain_text("browser in which you began")
    sees(visit(open_browser(), url, PROLIFIC_PID=PID), "we cannot go on")
    sees(visit(home, url, PROLIFIC_PID="someone-else"), "Before you begin")


def test_a_reload_does_not_undo_a_choice(tmp_path, serve, open_browser):
    folder = make_study(tmp_path / "study", "prediction")
    page = begin(visit(open_browser(), serve(folder).base_url, **LINK), folder)
    press(page, "Function B")
    page.reload()
    page.get_by_role("slider").press("ArrowUp")
    with page.expect_response("**/api/answers"):
        press(page, "Next")
    assert study.load_data(folder).trials["choice"].tolist() == ["b"]


def test_with_two_tabs_the_first_answer_stands(folder, serve, open_browser):
    url, home = serve(folder).base_url, open_browser()
    first = begin(visit(home, url, **LINK), folder)
    second, elsewhere = visit(home, url, **LINK), visit(open_browser(), url, **LINK)
    second.get_by_role("slider").fill("88")
    at_trial(elsewhere, 1)
    rate_and_store(first, 10)
    at_trial(second, 2)
    rate_and_store(second, 20)
    rate_and_store(elsewhere, 99)
    at_trial(elsewhere, 3)
    rate(first, 30)
    sees(second, "Thank you")
    assert ratings(folder) == [10, 20, 30]


def test_answers_outlast_a_minute_offline_and_a_reload(folder, open_browser):
    context, code = open_browser(), study.load_study(folder).settings.prolific.completion_code
    context.clock.install()
    # The server goes away too, as Chromium's offline mode can let a request through on a reload.
    with served(folder) as client:
        page = begin(visit(context, client.base_url, **LINK), folder)
        page.evaluate("navigator.serviceWorker.ready")
        wait_until(lambda: page.evaluate("caches.match('task.js').then(Boolean)"))
    context.set_offline(True)
    rate(page, 10)
    rate(page, 20)
    expect(page.get_by_role("status")).to_contain_text("safe in this browser")
    for _ in range(12):
        context.clock.run_for(5000)
    shown = marks(page)
    page.reload()
    at_trial(page, 3)
    assert marks(page) == shown
    rate(page, 30)
    sees(page, "Saving your answers")
    assert ratings(folder) == []
    assert code not in page.content() + page.evaluate("JSON.stringify(localStorage)")
    with served(folder, client.base_url.port):
        context.set_offline(False)
        expect(page.locator("#code")).to_have_text(code)
    assert ratings(folder) == [10, 20, 30]


def test_a_lost_or_false_acknowledgement_stores_once(folder, serve, open_browser):
    context = open_browser(service_workers="block")
    page = begin(visit(context, serve(folder).base_url), folder)
    faults = [
        lambda route: route.fulfill(status=200, body="<h1>Log in to this network</h1>"),
        lambda route: (route.fetch(), route.abort()),
    ]
    page.route("**/api/answers", lambda route: faults.pop(0)(route) if faults else route.fallback())
    for rating in (10, 20, 30):
        rate(page, rating)
    sees(page, "Thank you")
    assert (faults, ratings(folder)) == ([], [10, 20, 30])


def test_a_browser_refills_a_database_restored_from_a_backup(folder, serve, open_browser):
    page = begin(visit(open_browser(), serve(folder).base_url), folder)
    rate_and_store(page, 10)
    rate_and_store(page, 20)
    with closing(sqlite3.connect(folder / "study.db")) as db, db:
        db.execute("DELETE FROM responses")
    rate(page, 30)
    sees(page, "Thank you")
    assert ratings(folder) == [10, 20, 30]


def test_a_browser_that_keeps_nothing_can_still_finish(folder, serve, open_browser):
    context = open_browser()
    context.add_init_script("Storage.prototype.setItem = () => { throw new Error('full') }")
    page = begin(visit(context, serve(folder).base_url), folder)
    for rating in (10, 20, 30):
        rate(page, rating)
    sees(page, "Thank you")
    assert ratings(folder) == [10, 20, 30]


def assert_nothing_is_acknowledged(page, client, folder, outage):
    code = study.load_study(folder).settings.prolific.completion_code
    other = Participant(client, folder).begin()
    rate_and_store(page, 10)
    with outage:
        assert other.answer(0).status_code == 503
        with page.expect_response("**/api/answers") as reply:
            rate(page, 20)
        assert reply.value.status == 503
        rate(page, 30)
        page.reload()
        sees(page, "Saving your answers")
        assert code not in page.content()
    expect(page.locator("#code")).to_have_text(code)
    assert ratings(folder) == [10, 20, 30]


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="This system cannot limit a file")
def test_a_full_disk(folder, open_browser):
    @contextmanager
    def no_file_can_be_written(process):
        limits = process.rlimit(psutil.RLIMIT_FSIZE)
        process.rlimit(psutil.RLIMIT_FSIZE, (0, limits[1]))
        yield
        process.rlimit(psutil.RLIMIT_FSIZE, limits)

    with Server(folder) as server, connect(server.url) as client:
        page = begin(visit(open_browser(), server.url), folder)
        outage = no_file_can_be_written(psutil.Process(server.process.pid))
        assert_nothing_is_acknowledged(page, client, folder, outage)
        assert "Cannot store" in server.kill()


def test_a_database_that_is_down(folder, serve, open_browser, postgres):
    @contextmanager
    def outage():
        postgres.crash()
        try:
            yield
        finally:
            postgres.start()

    client = serve(edit(folder, database=postgres.new_database()))
    page = begin(visit(open_browser(), client.base_url), folder)
    assert_nothing_is_acknowledged(page, client, folder, outage())


@contextmanager
def nginx(home, upstreams):
    """nginx on loopback, with the docs' own `location` block for each sub-path."""
    program = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
    if not program:
        pytest.skip("nginx is not installed")
    block = doc_block("hosting.md", "proxy_pass")
    block = block[block.index("location") : block.rindex("}")]
    locations = "".join(
        block.replace("my-study", path).replace("http://127.0.0.1:8000/", str(url))
        for path, url in upstreams.items()
    )
    kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    port = free_port()
    (home / "nginx.conf").write_text(
        "daemon off; master_process off; pid pid; error_log stderr; events {}"
        f"http {{ access_log off; {' '.join(f'{kind}_temp_path {kind};' for kind in kinds)}"
        f"server {{ listen 127.0.0.1:{port}; {locations} }} }}"
    )

    with subprocess.Popen([program, "-p", home, "-c", "nginx.conf"]) as process:
        try:
            wait_until(lambda: is_listening(port))
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def test_two_studies_behind_one_proxy_do_not_mix(folder, tmp_path, serve, open_browser):
    other = make_study(tmp_path / "other", ask_age_and_gender=False)
    context = open_browser()
    with nginx(tmp_path, {"one": serve(folder).base_url, "lab/two": serve(other).base_url}) as host:
        one = begin(visit(context, f"{host}/one/", **LINK), folder)
        rate(one, 1)
        two = begin(visit(context, f"{host}/lab/two", **LINK), other)
        for page, rating in [(two, 91), (one, 2), (two, 92), (two, 93), (one, 3)]:
            rate(page, rating)
        sees(one, "Thank you")
        sees(two, "Thank you")
    assert (ratings(folder), ratings(other)) == ([1, 2, 3], [91, 92, 93])


def test_a_preview_can_start_again(folder, serve, open_browser):
    context, url = open_browser(), serve(folder).base_url
    page = begin(visit(context, url, preview=study.load_study(folder).settings.preview_key), folder)
    rate_and_store(page, 10)
    sees(visit(context, url), "Before you begin")
    press(page, "Start again")
    begin(page, folder)
    assert (ratings(folder), study.status(folder).previews) == ([], 2)
