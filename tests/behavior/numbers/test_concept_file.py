import pytest

from inducta import concepts, workflows
from tests.study.helpers import make_study

SPACES = {
    "words": """
domain = ["dog", "cat", "guinea pig", "cow", "pig", "hen", "wolf", "fox", "owl", "$5, or $6"]
[families.kinds.concepts]
pets = ["dog", "cat", "guinea pig", "$5, or $6"]
farm = ["cow", "pig", "hen", "dog"]
birds = ["hen", "owl"]
canids = ["dog", "wolf", "fox"]
animals = "everything"
""",
    "numbers": """
domain = [-2, 0, 5, 10, 15, 20, 300, 2000]
[families.kinds.concepts]
small = [-2, 0, 5]
tens = [0, 10, 20, 300, 2000]
middle = [10, 15, 20]
any = "everything"
""",
}


@pytest.mark.parametrize("kind", SPACES)
def test_a_study_of_ones_own_concepts_is_simulated_planned_analysed_and_fitted(tmp_path, kind):
    (tmp_path / "mine.toml").write_text(SPACES[kind])
    settings = {"sets": 6, "set_size": [1, 2], "targets_per_set": 6, "seed": 1}
    folder = make_study(tmp_path, "numbers", model="mine.toml", **settings)
    cohort = workflows.simulate(folder, participants=16)
    assert cohort.account == "concepts"
    export = cohort.save(tmp_path / "export")

    found = workflows.analyze(export).results
    assert list(found.models.index) == ["concepts", "weak-sampling"]
    space, cell = concepts.parse_space(SPACES[kind]), found.cells.iloc[-1]
    examples = cell["set"].split("; " if kind == "words" else " ")
    assert cell["concepts"] == pytest.approx(space.observe(examples).p_member(cell["target"]))
    found.plot().canvas.draw()

    fit = workflows.fit("numbers", export, folds=2, workers=1).results
    assert fit.fits["concepts"].population["estimate"]["lapse"] < 0.3
    plan = workflows.power(folder, participants=16, trials=36, simulations=4, workers=1)
    assert plan.table["effect"].tolist() == ["concepts", "lead over weak-sampling"]
    assert plan.table["power"][0] == 1
