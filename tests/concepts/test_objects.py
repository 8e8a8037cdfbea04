from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inducta import InputError, concepts
from tests.concepts import plain

SHAPES = concepts.Objects(
    {"size": ["small", "very large"], "fill": ["black", "white"], "shape": ["circle", "square"]}
)
THREE = concepts.Space(concepts.Objects(["a", "b", "c"]), [concepts.Formulas()])
ZOO = """
[features]
fur = [false, true]
legs = [0, 2, 4]

[objects]
dog = { fur = true, legs = 4 }
cat = "legs = 4 fur = 1"
"king penguin" = [false, 2]
snake = { fur = 0, legs = 0 }

[families.mine.concepts]
walkers = "legs=2 or legs = 4"

[families.logic]
kind = "formulas"
simplicity = 2
"""


def shortest_lengths(primitives, everything):
    """Join every pair of known sets until no formula gets shorter."""
    lengths = {h: 1 for p in primitives for h in (p, everything - p)}
    while True:
        before = dict(lengths)
        for (f, i), (g, j) in product(before.items(), repeat=2):
            for h in (f & g, f | g):
                lengths[h] = min(lengths.get(h, 99), i + j)
        if lengths == before:
            return {h: length for h, length in lengths.items() if h}


def members(domain, concept):
    return set(concepts.Space(domain, [concepts.Sets("c", {"c": concept})]).to_frame()["set"][0])


def lengths_of(frame):
    return (1 + np.log(frame["prior"].max() / frame["prior"])).round().astype(int)


@pytest.mark.parametrize("features", [["a", "b", "c"], {"a": ["x", "y", "z"], "b": ["p", "q"]}])
def test_every_concept_has_the_prior_and_name_of_its_shortest_formula(features):
    domain = concepts.Objects(features)
    primitives = [
        frozenset(x for x in domain.items if str(domain.values(x)[name]) == value)
        for name, values in domain.features.items()
        for value in values
    ]
    lengths = shortest_lengths(primitives, frozenset(domain.items))
    total = sum(np.exp(-0.7 * length) for length in lengths.values())
    frame = concepts.Space(domain, [concepts.Formulas(simplicity=0.7)]).to_frame()
    assert len(frame) == 2**domain.size - 1
    for name, h, _, prior in frame.itertuples(index=False):
        assert prior == pytest.approx(np.exp(-0.7 * lengths[h]) / total)
        assert members(domain, name) == h
        assert name == "everything" or name.count(" and ") + name.count(" or ") == lengths[h] - 1


def test_four_features_reach_every_concept():
    space = concepts.Space(concepts.Objects(list("abcd")), [concepts.Formulas()], sampling="weak")
    assert len(space) == 65_535
    odd = [x for x in space.items if x.count("1") % 2]
    belief = space.observe(odd, negatives=[x for x in space.items if x not in odd])
    (only,) = belief.best()
    assert members(space._domain, only.name) == set(odd)
    # By Khrapchenko's bound the parity of n features needs n² literals, which 4 attains.
    assert only.name.count(" and ") + only.name.count(" or ") + 1 == 16


def test_past_the_exact_limit_short_formulas_are_the_same():
    five, four = (concepts.Objects(list(names)) for names in ("abcde", "abcd"))
    wide, narrow = (
        concepts.Space(domain, [concepts.Formulas(max_length=4)]).to_frame()
        for domain in (five, four)
    )
    without_e = {
        frozenset(x[:4] for x in h): length
        for h, length in zip(wide["set"], lengths_of(wide), strict=True)
        if len(h) == 2 * len({x[:4] for x in h})
    }
    assert without_e == dict(zip(map(frozenset, narrow["set"]), lengths_of(narrow), strict=True))


@pytest.mark.parametrize("sampling", ["strong", "weak"])
def test_exclusive_or_is_found_with_outliers(sampling):
    space = THREE.assuming(sampling=sampling, outlier_rate=0.1)
    belief = space.observe("010 011 100 101", negatives="000 001 110 111")
    assert belief.best(1)[0].name == "(a and not b) or (not a and b)"


@given(st.lists(st.sampled_from(THREE.items)), st.lists(st.sampled_from(THREE.items), max_size=4))
def test_the_posterior_is_bayes_rule(yes, no):
    assumed = {"sampling": "strong", "replacement": False, "outlier_rate": 0.2}
    frame = THREE.to_frame()
    hypotheses = list(zip(frame["set"], frame["prior"], strict=True))
    _, _, member, _ = plain.posterior(hypotheses, THREE.items, yes, no, **assumed)
    belief = THREE.assuming(**assumed).observe(yes, negatives=no)
    assert belief.p_member() == pytest.approx(member)


@pytest.mark.parametrize(
    "given",
    [
        "very large black square",
        "Square  BLACK very large",
        "shape = square size=very large black",
        ("very large", "black", "square"),
        {"shape": "square", "fill": "black", "size": "very large"},
    ],
)
def test_ways_to_give_an_object(given):
    space = concepts.Space(SHAPES, [concepts.Formulas()])
    for examples in (given, [given]):
        assert space.observe(examples).examples == ("very large black square",)
    assert space.observe(given).p_member(given) == pytest.approx(1)


def test_rows_of_an_array_are_objects():
    assert THREE.observe(np.eye(3)).examples == ("100", "010", "001")


def test_concepts_of_objects():
    expected = {"small black circle", "small black square"}
    assert members(SHAPES, "black and not very large") == expected
    assert members(SHAPES, lambda x: x["size"] == "small" and x["fill"] == "black") == expected


def test_a_file_of_named_objects():
    space = concepts.parse_space(ZOO)
    assert len(space) == 1 + 7  # no formula tells the dog from the cat
    belief = space.observe("Dog king penguin", negatives="fur=0 legs=0")
    assert [h.name for h in belief.best()] == ["walkers", "not legs=0"]
    with pytest.raises(InputError, match="Name one of: dog, cat"):
        space.observe({"fur": True, "legs": 4})


def test_formulas_over_numbers():
    formulas = concepts.Formulas(primitives={"even": "even", "small": "between 1 and 50"})
    belief = concepts.Space(range(1, 101), [formulas]).observe([2, 10, 48, 51, 77, 99])
    assert belief.best(1)[0].name == "(even and small) or (not even and not small)"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: SHAPES.positions("black circle"), "no value for size"),
        (lambda: SHAPES.positions("small blak circle"), "'blak' is not one of the values"),
        (lambda: SHAPES.positions("small black circle small white circle x"), "Put a comma"),
        (lambda: SHAPES.positions({"colour": "red"}), "'colour' is not a feature"),
        (lambda: THREE.observe([(0, 1, 2)]), "c is 0 or 1, not 2"),
        (lambda: THREE.observe("01"), "'01' is not"),
        (lambda: THREE.observe(10), "10 is not an object"),
        (lambda: concepts.Objects("abc"), "The features are"),
        (lambda: concepts.Objects({"a": ["x"]}), "two or more"),
        (lambda: concepts.Objects({"a": ["x", "X"]}), "twice"),
        (lambda: concepts.Objects([f"f{i}" for i in range(900)]), "over 100,000"),
        (lambda: concepts.Space(SHAPES, [concepts.Grammar()]), "Use Formulas"),
        (lambda: concepts.Space(range(9), [concepts.Formulas()]), "or primitives"),
        (lambda: concepts.Space(concepts.Objects([*"abcde"]), [concepts.Formulas()]), "up to 20"),
        (lambda: concepts.parse_space(ZOO.replace("legs = 0", "legs = 6")), "'snake': legs is"),
        (lambda: concepts.parse_space("domain = [1]\n" + ZOO), "place of the domain"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()
