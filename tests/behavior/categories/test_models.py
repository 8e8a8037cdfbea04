from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logsumexp

from inducta import InputError, concepts
from inducta.behavior.categories.alcove import alcove
from inducta.behavior.categories.rules import rules
from inducta.behavior.categories.trials import prepare

SHARED = {"practice": 0.4, "decisiveness": 0.8, "bias": -0.2}
RULES = {"simplicity": 0.7, "selectivity": 0.9, "balance": 0.5, "strength": 2.5, "forgetting": 0.6}
ALCOVE = {"specificity": 4, "learning_rate": 0.3, "attention_rate": 0.2, "forgetting": 0.02}
ALCOVE |= {"repetition": 0.7}
ENGAGED = {"disengage": 0.0, "reengage": 1.0}
# Category 1 among the objects 000, 001, …, 111, as Nosofsky and colleagues (1994) have the types.
TYPES = ["00001111", "00111100", "00011011", "00010111", "00011110", "01101001"]


def random_trials(features, count=14, seed=0):
    """Two problems, in which some trials have no feedback."""
    rng = np.random.default_rng(seed)
    columns = [*(f"f{i + 1}" for i in range(features)), "category", "response"]
    frame = pd.DataFrame(rng.integers(2, size=(2 * count, len(columns))), columns=columns)
    return frame.assign(problem=np.repeat(["b", "a"], count), feedback=rng.random(2 * count) < 0.8)


def predict(model, frame, **values):
    trials = {name: column.to_numpy() for name, column in prepare(frame).items()}
    return model(trials, **values).mean()[0]


def each_problem(frame):
    for number, (_, rows) in enumerate(frame.groupby("problem", sort=False), start=1):
        objects = rows.filter(regex=r"^f\d").to_numpy()
        yield number, objects, rows["category"].to_numpy(), rows["feedback"].to_numpy()


def plain_rules(frame, features):
    objects = np.array(list(product([0, 1], repeat=features)))
    space = concepts.Space(concepts.Objects(list("abcd")[:features]), [concepts.Formulas()])
    (table,) = space._parts
    lengths = 1 + np.log(table.prior.max() / table.prior)
    # A space has no empty concept. It is as long as its complement.
    sets = np.vstack([table.matrix, np.zeros(len(objects), bool)])
    lengths = np.append(lengths, lengths[table.matrix.all(axis=1)])
    cube = sets.reshape(-1, *[2] * features)
    used = sum(
        (cube != np.flip(cube, i + 1)).reshape(len(sets), -1).any(1) for i in range(features)
    )
    imbalance = (sets.sum(axis=1) - (~sets).sum(axis=1)) ** 2 / len(objects)
    log_prior = -0.7 * lengths - 0.9 * used - 0.5 * imbalance
    for number, shown, category, feedback in each_problem(frame):
        says = [sets[:, (objects == x).all(axis=1).argmax()] for x in shown]
        for t in range(len(shown)):
            log_posterior = log_prior + sum(
                2.5 * number**0.4 * (t - u) ** -0.6 * (says[u] == category[u])
                for u in range(t)
                if feedback[u]
            )
            log_odds = logsumexp(log_posterior[says[t]]) - logsumexp(log_posterior[~says[t]])
            yield expit(0.8 * log_odds - 0.2)


def plain_alcove(frame, features):
    """Kruschke's equations 1 to 6, with two outputs and a numerical gradient for attention."""
    nodes = np.array(list(product([0, 1], repeat=features)))

    def activation(alpha, x):
        return np.exp(-4 * abs(nodes - x) @ alpha)

    for number, shown, category, feedback in each_problem(frame):
        w, alpha = np.zeros((2, len(nodes))), np.full(features, 1 / features)
        rate = expit(np.log(0.3 / 0.7) + 0.4 * np.log(number))
        for t, x in enumerate(shown):
            a = activation(alpha, x)
            out = w @ a
            again = t and feedback[t - 1] and (x == shown[t - 1]).all()
            yield expit(0.8 * (out[1] - out[0]) - 0.2 + (0.7 * (2 * category[t - 1] - 1) * again))
            teacher = np.where(category[t] == [0, 1], np.maximum(out, 1), np.minimum(out, -1))
            teacher = teacher if feedback[t] else out
            error = [
                [((teacher - w @ activation(alpha + s * h, x)) ** 2).sum() / 2 for s in (1, -1)]
                for h in 1e-6 * np.eye(features)
            ]
            alpha = np.maximum(alpha + 0.2 * np.diff(error).ravel() / 2e-6, 0)
            w = 0.98 * w + rate * np.outer(teacher - out, a)


@pytest.mark.parametrize("features", [1, 2, 3, 4])
def test_rules_is_bayes_rule_over_every_hypothesis(features):
    frame = random_trials(features)
    expected = list(plain_rules(frame, features))
    assert predict(rules, frame, **RULES, **SHARED, **ENGAGED) == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("features", [2, 3, 5])
def test_alcove_follows_the_gradient(features):
    frame = random_trials(features, 30)
    expected = list(plain_alcove(frame, features))
    found = predict(alcove, frame, **ALCOVE, **SHARED, **ENGAGED)
    assert found == pytest.approx(expected, rel=1e-6)


def test_lapses_sum_over_every_sequence_of_states():
    frame = random_trials(3, 4).assign(response=[1, 0, 0, np.nan, 1, 1, 0, 1])
    own = predict(rules, frame, **RULES, **SHARED, **ENGAGED)
    mixed = predict(rules, frame, **RULES, **SHARED, disengage=0.1, reengage=0.3)
    y, moves = frame["response"].to_numpy(), np.array([[0.7, 0.3], [0.1, 0.9]])
    total = sum(
        [0.25, 0.75][states[0]]
        * moves[states[:-1], states[1:]].prod()
        * np.nanprod(abs(np.where(states, own, 0.5) + y - 1))
        for states in product([0, 1], repeat=8)
    )
    assert np.nanprod(abs(mixed + y - 1)) == pytest.approx(total)


@pytest.mark.parametrize("model", [rules, alcove], ids=lambda model: model.name)
@given(st.integers(0, 100), st.lists(st.sampled_from([-9, 0, 9]), min_size=10, max_size=10))
def test_names_of_features_and_labels_do_not_matter(model, seed, latent):
    values = dict(zip(model.parameters, model.natural(np.array(latent, float)), strict=True))
    frame = random_trials(3, seed=seed)
    renamed = frame.assign(f1=frame["f1"].map({0: "red", 1: "blue"}))
    renamed[["category", "response"]] = frame[["category", "response"]].map(["X", "W"].__getitem__)
    p = predict(model, frame, **values)
    assert ((p >= 0) & (p <= 1)).all()
    flipped = predict(model, renamed, **values | {"bias": -values["bias"]})
    assert 1 - flipped == pytest.approx(p, abs=1e-3)


@pytest.mark.parametrize("model", [rules, alcove], ids=lambda model: model.name)
def test_simulated_learners_find_type_1_easiest_then_2_and_6_hardest(model):
    rng = np.random.default_rng(0)
    rows = [
        (f"{kind} {person}", kind, x >> 2, x >> 1 & 1, x & 1, int(TYPES[kind - 1][x]))
        for kind, person in product(range(1, 7), range(120))
        for x in np.concatenate([rng.permutation(16) % 8 for _ in range(4)])
    ]
    frame = pd.DataFrame(rows, columns=["participant", "problem", "f1", "f2", "f3", "category"])
    alike = dict.fromkeys(model.parameters, 0)
    people = model.simulate(frame, values={"disengage": 0}, spread=alike, rng=0)
    errors = (people["response"] != people["category"]).groupby(people["problem"]).mean()
    order = errors.sort_values().index.tolist()
    assert (order[0], order[1], order[-1]) == (1, 2, 6)


def test_people_may_be_interleaved_and_problems_differ_in_features():
    one, other = random_trials(3).assign(participant="x"), random_trials(4).assign(participant="y")
    both = prepare(pd.concat([one, other]).sort_index(kind="stable"))
    columns = ["problem_number", "step", "feature_count", "object", "taught"]
    for name, alone in (("x", one), ("y", other)):
        assert both[both["participant"] == name][columns].equals(prepare(alone)[columns])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.drop(columns="f1"), "no column 'f1'"),
        (lambda d: d.assign(f2=[2, *d["f2"][1:]]), "In row 0, f2 is 2. A feature must have two"),
        (lambda d: d.assign(f2=[None, *d["f2"][1:]]), "In row 0, f2 is empty"),
        (lambda d: d.assign(response=d["response"] + 1), "response is 2. Write one of"),
        (lambda d: d.assign(trial=[2, 1, *range(3, 29)]), "In row 1, trial is 1"),
        (lambda d: d.sample(frac=1, random_state=0), "order experienced"),
        (lambda d: d.assign(f4=d["f1"], f5=d["f2"]), "up to 4 features"),
    ],
)
def test_bad_tables(change, message):
    with pytest.raises(InputError, match=message):
        predict(rules, change(random_trials(3)), **RULES, **SHARED, **ENGAGED)
