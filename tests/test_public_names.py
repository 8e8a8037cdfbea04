"""Every public call documents its arguments and its answer, with an example that runs."""

import doctest
import inspect
import re
import shutil
import sys
from pathlib import Path

import pytest

import inducta

NAMESPACES = ["behavior", "concepts", "functions", "modeling", "stats", "study", "tables"]
PUBLIC = {
    f"{space}.{name}": value
    for space in [*NAMESPACES, "workflows"]
    for name in getattr(inducta, space).__all__
    if callable(value := getattr(getattr(inducta, space), name))
}
FUNCTIONS = {name: value for name, value in PUBLIC.items() if not inspect.isclass(value)}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_lists_its_arguments_its_answer_and_an_example(name):
    text, signature = inspect.getdoc(FUNCTIONS[name]), inspect.signature(FUNCTIONS[name])
    unlisted = [key for key in signature.parameters if not re.search(rf"(?m)^ +\**{key}:", text)]
    assert unlisted == []
    assert "Returns:" in text or signature.return_annotation in (None, "None")
    assert ">>>" in text


@pytest.mark.parametrize("name", PUBLIC)
def test_examples_run(name, tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parent.parent / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    module = sys.modules[PUBLIC[name].__module__]
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for example in doctest.DocTestFinder().find(PUBLIC[name], name, module=module):
        assert not runner.run(example).failed


def test_estimators_are_seeded_by_default_and_draws_are_not():
    defaults = {
        name: parameter.default
        for name, function in FUNCTIONS.items()
        if (parameter := inspect.signature(function).parameters.get("rng"))
    }
    assert {name for name, default in defaults.items() if default != 0} == {
        "functions.design_inputs"
    }
