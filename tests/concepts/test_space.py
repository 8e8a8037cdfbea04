import math
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inducta import InputError, concepts
from tests.concepts import plain

ASSUMPTIONS = st.fixed_dictionaries(
    {
        "sampling": st.sampled_from(["strong", "weak"]),
        "replacement": st.booleans(),
        "outlier_rate": st.sampled_from([0, 0.125, 2.0**-20]),
    }
)


def agrees(space, hypotheses, yes, no, assumed):
    expected = plain.posterior(hypotheses, space.items, yes, no, **assumed)
    if expected is None:
        with pytest.raises(InputError, match="No hypothesis"):
            space.assuming(**assumed).observe(yes, negatives=no)
        return
    belief = space.assuming(**assumed).observe(yes, negatives=no)
    evidence, posteriors, member, drawn = expected
    assert belief.log_evidence == pytest.approx(math.log(evidence), abs=1e-10)
    np.testing.assert_allclose([h.posterior for h in belief.best(12)], posteriors[:12], rtol=1e-10)
    np.testing.assert_allclose(belief.p_member(), member, rtol=1e-10)
    np.testing.assert_allclose(belief.p_next(), drawn, rtol=1e-10)


@settings(max_examples=100)
@given(st.data(), st.integers(1, 14), st.sampled_from([None, 3]), ASSUMPTIONS)
def test_ranges_and_sets_match_enumeration(data, top, size_scale, assumed):
    item = st.integers(1, top)
    yes, no = data.draw(st.lists(item, max_size=4)), data.draw(st.lists(item, max_size=2))
    a, b = data.draw(st.sets(item, min_size=1)), data.draw(st.sets(item, min_size=1))
    families = [
        concepts.Sets("one", {"a": a}),
        concepts.Ranges(weight=2, size_scale=size_scale),
        concepts.Sets("two", {"a": a, "b": b.__contains__}, weights={"b": 3}),
    ]
    hypotheses = [(h, p / 2) for h, p in plain.ranges(top, size_scale)]
    hypotheses += [(a, 1 / 4), (a, 1 / 16), (b, 3 / 16)]
    agrees(concepts.Space(range(1, top + 1), families), hypotheses, yes, no, assumed)


@pytest.mark.parametrize("replacement", [True, False])
@pytest.mark.parametrize("sampling", ["strong", "weak"])
@pytest.mark.parametrize(("yes", "no"), [([3, 4, 4, 9], [6]), ([14, 1, 7], []), ([], [5, 6])])
def test_blocks_with_outliers_match_enumeration(monkeypatch, yes, no, sampling, replacement):
    monkeypatch.setattr("inducta.concepts.ranges._MIN_ITEMS_PER_EXAMPLE", 0)
    monkeypatch.setattr("inducta.concepts.sampling._MAX_TABLE", 0)
    space = concepts.Space(range(1, 15), [concepts.Ranges(size_scale=4)])
    assumed = {"sampling": sampling, "replacement": replacement, "outlier_rate": 0.25}
    agrees(space, plain.ranges(14, 4), yes, no, assumed)


@pytest.mark.parametrize("outlier_rate", [0, 0.25])
def test_decades_of_a_large_game_match_enumeration(outlier_rate):
    from inducta.concepts.families import Decades

    decades = [set(range(max(a, 1), min(a + 10, 1005) + 1)) for a in range(0, 1005, 10)]
    assumed = {"sampling": "strong", "replacement": False, "outlier_rate": outlier_rate}
    space = concepts.Space(range(1, 1006), [Decades()])
    agrees(space, [(h, 1 / 101) for h in decades], [1000], [3], assumed)


def test_hypotheses_far_less_probable_than_the_rest_of_their_family_do_not_underflow():
    steep = concepts.Space(range(1, 101), [concepts.Ranges(size_scale=0.01)]).observe([10, 90])
    np.testing.assert_allclose(steep.p_member([9, 90]), [math.exp(-100) * 81 / 82, 1], rtol=1e-10)
    sets = {"likely": [1], "a": range(2, 101), "b": range(2, 52)}
    family = concepts.Sets("any", sets, weights={"likely": 1e100, "a": 1e-200, "b": 1e-200})
    belief = concepts.Space(range(1, 101), [family]).observe([2] * 20)
    assert belief.p_member(100) == pytest.approx(1 / (1 + (99 / 50) ** 20))


def test_a_large_table_matches_a_matrix_product():
    matrix = np.random.default_rng(0).random((3000, 37)) < 0.7
    sets = {str(i): row.nonzero()[0].tolist() for i, row in enumerate(matrix)}
    belief = concepts.Space(range(37), [concepts.Sets("random", sets)]).observe([5])
    weights = matrix[:, 5] / matrix.sum(axis=1)
    np.testing.assert_allclose(belief.p_member(), weights @ matrix / weights.sum(), rtol=1e-12)


def test_outliers_without_replacement_are_a_distribution():
    family = concepts.Sets("one", {"h": [1, 2, 5, 6]})
    space = concepts.Space(range(7), [family], replacement=False, outlier_rate=0.3)
    total = sum(math.exp(space.observe(d).log_evidence) for d in combinations(range(7), 3))
    assert total == pytest.approx(1)


def test_an_outlier_is_seen_through_among_many_numbers():
    space = concepts.Space(range(1, 100_001), [concepts.Ranges()], outlier_rate=0.05)
    belief = space.observe([*range(500, 800, 5), 90_000])
    assert belief.best(1)[0].name == "range 500-795"
    assert belief.p_member(90_000) < 1e-30


def test_words():
    days = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
    kinds = concepts.Sets("kinds", {"weekend": "starts with s", "gym": ["Mon", "Sat", "Wed"]})
    belief = concepts.Space(days, [kinds]).observe("sat")
    assert belief.p_member(["Sun", "Mon", "Fri"]) == pytest.approx([3 / 5, 2 / 5, 0])
    belief = concepts.Space(days, [concepts.Ranges()]).observe("Tue Thu", negatives="Mon Fri")
    assert belief.best() == [("interval", "range Tue to Thu", 1)]


@pytest.mark.parametrize("outlier_rate", [0, 0.2])
def test_a_question_is_worth_the_expected_fall_in_entropy(outlier_rate):
    space = concepts.number_game("tenenbaum", max_number=12)
    space = space.assuming(sampling="weak", outlier_rate=outlier_rate)

    def entropy(belief):
        return -sum(h.posterior * math.log2(h.posterior) for h in belief.best(1000))

    before, gains = space.observe([4]), {}
    for x in set(space.items) - {4}:
        answers = space.observe([4, x]), space.observe([4], negatives=[x])
        after = sum(math.exp(a.log_evidence - before.log_evidence) * entropy(a) for a in answers)
        gains[x] = entropy(before) - after
    assert {x: before.information(x) for x in gains} == pytest.approx(gains)
    assert before.questions()[0].item == max(gains, key=gains.get)


def test_no_question_is_left_once_the_concept_is_known():
    assert concepts.Space(["a", "b"], [concepts.Ranges()]).observe("a b").questions() == []


@pytest.mark.parametrize(
    ("domain", "family", "options", "message"),
    [
        (["a", "A"], concepts.Ranges(), {}, "'a' twice"),
        ([1, "a"], concepts.Ranges(), {}, "whole number"),
        ([], concepts.Ranges(), {}, "needs 1 to"),
        ([1], concepts.Ranges(weight=0), {}, "Every weight is 0"),
        ([1], concepts.Ranges(weight=-1), {}, "weight of 'interval'"),
        ([1], concepts.Sets("s", {"c": [2]}), {}, "concept 'c': 2 is not"),
        ([1], concepts.Sets("s", {"c": []}), {}, "no member"),
        ([1], concepts.Sets("s", {"c": [1]}, weights={"d": 1}), {}, "weight for 'd'"),
        (["a"], concepts.Rules(), {}, "need numbers"),
        ([1], {"c": [1]}, {}, "list of families"),
        ([1], concepts.Ranges(), {"outlier_rate": 1}, "outlier_rate"),
        ([1], concepts.Ranges(), {"sampling": "firm"}, "strong, weak"),
    ],
)
def test_bad_spaces(domain, family, options, message):
    with pytest.raises(InputError, match=message):
        concepts.Space(domain, [family], **options)


@pytest.mark.parametrize("replacement", [True, False])
def test_leaving_out_negligible_blocks_changes_nothing(monkeypatch, replacement):
    space = concepts.Space(
        range(300), [concepts.Ranges()], replacement=replacement, outlier_rate=0.01
    )
    given = {"examples": [*range(100, 160, 2), 3, 290], "negatives": [20, 131, 200]}
    grid = space.observe(**given)
    monkeypatch.setattr("inducta.concepts.ranges._MIN_ITEMS_PER_EXAMPLE", 0)
    blocks = space.observe(**given)
    assert blocks.log_evidence == pytest.approx(grid.log_evidence, abs=1e-11)
    np.testing.assert_allclose(blocks.p_member(), grid.p_member(), rtol=1e-10, atol=1e-30)
