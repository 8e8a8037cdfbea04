import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel

from inducta import InputError, behavior, stats
from inducta.behavior.ratings import paper


def ratings(n=0.0, s=0.0, noise=0.0, people=12, seed=0):
    rng = np.random.default_rng(seed)
    who = np.repeat(np.arange(people), 30)
    trials = pd.DataFrame({k: rng.choice(v[::2], len(who)) for k, v in paper.LEVELS.items()})
    z = (trials - trials.mean()) / trials.std()
    own = rng.normal([n, s, noise], 1, (people, 3))[who]
    rating = 50 + rng.normal(0, 5, people)[who] + (z * own).sum(axis=1) + rng.normal(0, 5, len(who))
    return trials.assign(participant=[f"p{i}" for i in who], rating=rating)


def outcomes(trials):
    return [verdict.outcome for verdict in behavior.analyze_ratings(trials).verdicts]


def test_table_1_is_the_mixed_model_of_standardised_factors():
    trials = ratings(1, 8, -5)
    found = behavior.analyze_ratings(trials)
    z = trials.assign(**{k: (trials[k] - trials[k].mean()) / trials[k].std() for k in paper.LEVELS})
    expected = stats.lmm("rating ~ (n + s + noise)^2 + (1 + n + s + noise | participant)", z)
    pd.testing.assert_frame_equal(found.coefficients.iloc[:, :5], expected.coefficients, rtol=1e-5)
    assert found.coefficients["paper_estimate"]["s:noise"] == -2.12
    own = trials.groupby("participant").apply(lambda part: part["s"].corr(part["rating"]))
    assert found.correlations["mean"]["s"] == pytest.approx(own.mean())
    assert found.correlations["pooled"]["s"] == pytest.approx(trials["s"].corr(trials["rating"]))
    means = found.means.query("factor == 's'")["mean"].to_numpy()
    assert means == pytest.approx(trials.groupby("s")["rating"].mean().to_numpy(), abs=1.5)
    assert list(found.accounts.table.index.sort_values()) == ["fixed-kernel", "known-kernel"]
    assert "The learned-kernel account is left out: it needs the points shown." in found.notes


@pytest.mark.parametrize(
    ("effects", "expected"),
    [
        ((3, 10, -3), ["holds", "holds", "fails"]),
        ((0, 7, -7), ["in part", "in part", "fails"]),
        ((-2, 7, -12), ["in part", "fails", "fails"]),
        ((3, -10, -3), ["fails", "holds", "fails"]),
        ((-5, -5, 5), ["fails", "fails", "fails"]),
    ],
)
def test_verdicts_follow_the_data(effects, expected):
    assert outcomes(ratings(*effects, people=5)) == expected


def test_the_third_hypothesis_holds_for_those_who_follow_the_learning_curve():
    trials = ratings(people=5)
    error = behavior.analyze_ratings(trials).trials["eq7"]
    assert outcomes(trials.assign(rating=trials["rating"] - 100 * error))[2] == "holds"


def test_correlations_are_compared_by_their_size():
    verdict = behavior.analyze_ratings(ratings(0, -8, 0)).verdicts[1]
    assert verdict.outcome == "holds"
    assert (verdict.computed.count("weaker"), verdict.computed.count("stronger")) == (2, 0)


def test_a_participant_who_never_varies_turns_nothing_into_nan():
    trials = ratings(1, 8, -5)
    others = behavior.analyze_ratings(trials.query("participant != 'p0'"))
    trials.loc[trials["participant"] == "p0", "rating"] = 50.0
    found = behavior.analyze_ratings(trials)
    assert found.correlations["mean"]["s"] == pytest.approx(others.correlations["mean"]["s"])
    assert set(found.correlations["undefined"]) == {1}
    for table in (found.correlations.drop(columns="paper"), found.means, found.accounts.table):
        assert table.notna().all(axis=None)


def test_a_pilot_of_one_says_what_it_cannot_give():
    found = behavior.analyze_ratings(ratings(1, 8, -5, people=1))
    assert (found.fit, found.accounts, found.verdicts) == (None, None, [])
    assert "mixed model was not fitted" in repr(found)


def test_intervals_at_two_levels_match_the_paired_t_test():
    trials = ratings(people=5).assign(s=np.tile([1, 3], 75))
    means = behavior.analyze_ratings(trials).means.query("factor == 's'")
    own = trials.groupby(["participant", "s"])["rating"].mean().unstack()
    width = np.ptp(ttest_rel(own[1], own[3]).confidence_interval())
    assert (means["upper"] - means["lower"]).tolist() == pytest.approx([width / 2**0.5] * 2)


def test_a_pilots_intervals_stay_on_the_scale():
    trials = ratings(people=2)
    means = behavior.analyze_ratings(trials.assign(rating=np.arange(60) ** 2 % 101)).means
    assert (means["lower"].min(), means["upper"].max()) == (0, 100)


def test_a_factor_between_participants_gets_no_slope():
    trials = ratings(0, 8, -5)
    trials["n"] = np.where(trials.index < 180, 10, 50)
    assert "(1 + s + noise | participant)" in behavior.analyze_ratings(trials).fit.formula


def test_an_account_with_the_wrong_sign_is_called_out():
    found = behavior.analyze_ratings(ratings(-5, -5, 5))
    assert "wrong sign" in found.accounts.conclusion()
    assert "a true one can fail" in repr(found)


def test_constant_ratings_are_refused():
    with pytest.raises(InputError, match="Every rating is 50"):
        behavior.analyze_ratings(ratings().assign(rating=50.0))


@pytest.mark.filterwarnings("error")
def test_errors_lost_in_rounding_are_left_out_and_named():
    trials = ratings(people=2).assign(kernel="squared-exponential", s=np.nan, noise=0.0)
    assert "Eq. 7 is left out. Without noise" in behavior.analyze_ratings(trials).notes[0]
