"""The main path of every task in Firefox and WebKit, by mouse.

To add a task, write a function that answers one trial, and list it in `TASKS`.
"""

from urllib.parse import urlencode

import pytest
from selenium.common import exceptions
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

from inducta import study
from tests.study.helpers import LINK, make_study
from tests.webdrivers import driver as driver

pytestmark = pytest.mark.filterwarnings("ignore:setting remote_server_addr")


class Page:
    """What a person with a mouse can do."""

    def __init__(self, driver):
        self.driver = driver

    def wait(self, condition):
        gone = [exceptions.NoSuchElementException, exceptions.StaleElementReferenceException]
        return WebDriverWait(self.driver, 60, 0.05, gone).until(lambda _: condition())

    def find(self, css):
        return self.wait(lambda: self.driver.find_element(By.CSS_SELECTOR, css))

    def sees(self, css, words):
        self.wait(lambda: words in self.driver.find_element(By.CSS_SELECTOR, css).text)

    def drag(self, target, *places):
        """Press at the first place and let go at the last. Each is two shares of the target."""
        self.wait(lambda: not self.driver.find_elements(By.CSS_SELECTOR, ".shield"))
        left, top, width, height = self.driver.execute_script(
            "arguments[0].scrollIntoView({block: 'nearest', behavior: 'instant'});"
            "const box = arguments[0].getBoundingClientRect();"
            "return [box.left, box.top, box.width, box.height]",
            target,
        )
        chain = ActionChains(self.driver, duration=0)
        mouse = chain.w3c_actions.pointer_action
        for step, (across, down) in enumerate(places):
            mouse.move_to_location(round(left + across * width), round(top + down * height))
            if step == 0:
                mouse.pointer_down()
        mouse.pointer_up()
        chain.perform()

    def click(self, target, across=0.5, down=0.5):
        self.drag(target, (across, down))

    def press(self, words, css="button"):
        """Click the button, or other element, that shows these words."""

        def labelled():
            found = self.driver.find_elements(By.CSS_SELECTOR, css)
            return next((one for one in found if words in one.text and one.is_enabled()), None)

        self.click(self.wait(labelled))

    def begin(self, folder):
        self.press("I agree")
        self.press("Continue")
        for question in study.load_study(folder).design.quiz():
            self.press(question.correct, "label")
        self.press("Check my answers")
        self.sees("#count", "1 of ")


# Each answers trial 0, 1 or 2, and returns cells that its row in the data must then have.


def rate(page, trial):
    page.drag(page.find("input[type=range]"), (0.3, 0.5), ([0.5, 0.005, 0.995][trial], 0.5))
    page.press("Next")
    return {"rating": [50, 0, 100][trial]}


def predict(page, trial):
    choice, down = "aba"[trial], [0.25, 0.5, 0.9][trial]
    page.press(f"Function {choice.upper()}")
    page.click(page.find(".marking svg"), 0.5, down)
    page.press("Next")
    return {"choice": choice, "prediction": pytest.approx(4.5 - 9 * down, abs=0.05)}


def judge(page, trial):
    target = int(page.find(".target").text)
    page.press(["Yes", "No", "Yes"][trial])
    return {"target": target, "yes": [1, 0, 1][trial]}


def categorize(page, trial):
    page.press("BAB"[trial], "button.category")
    category = "AB".index(page.find(".verdict-category b").text)
    page.press("Continue")
    return {"response": [1, 0, 1][trial], "category": category}


def draw(page, trial):
    page.drag(page.find(".band"), (0.01, 0.25), (0.5, 0.25), (0.99, 0.25))
    page.press("Next")
    return {"n": 25}


TASKS = {
    "drawing": (draw, {}),
    "predictability": (rate, {}),
    "prediction": (predict, {}),
    "numbers": (judge, {}),
    "categories": (categorize, {}),
}
"""By task: how to answer, and any keys of study.toml that it needs to have three trials."""


@pytest.mark.parametrize("task", TASKS)
def test_from_consent_to_the_code_with_a_reload(driver, tmp_path, serve, task):
    answer, settings = TASKS[task]
    folder = make_study(tmp_path, task, **settings)
    loaded, page = study.load_study(folder), Page(driver)
    driver.get(f"{serve(folder).base_url}?{urlencode(LINK)}")
    page.begin(folder)

    expected = []
    for trial in range(3):
        page.sees("#count", f"{trial + 1} of 3")
        if trial == 1:
            driver.refresh()
            page.sees("#count", "2 of 3")
        assert driver.execute_script("return document.documentElement.scrollWidth <= innerWidth")
        expected.append(answer(page, trial))
    page.find("input[name=age]").send_keys("28")
    page.press("Non-binary", "label")
    page.press("Finish")
    page.sees("#code", loaded.settings.prolific.completion_code)

    data = study.load_data(folder)
    assert data.trials[list(expected[0])].to_dict("records") == expected
    person = data.participants[["status", "age", "gender"]].to_numpy().tolist()
    assert person == [["complete", 28, "non-binary"]]


def test_the_back_forward_cache_leads_to_nobody_elses_record(driver, folder, serve):
    url, page = serve(folder).base_url, Page(driver)
    driver.get(str(url))
    page.begin(folder)
    driver.execute_script("onpageshow = (event) => (localStorage.restored = event.persisted)")
    driver.get(f"{url}?from=poster")
    page.press("I am new")
    page.sees("h1", "Before you begin")
    driver.execute_script("setTimeout(() => history.back(), 50)")
    page.sees("h1", "Who is taking part")
    assert driver.execute_script("return localStorage.restored") == "true"
