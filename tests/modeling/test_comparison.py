import numpy as np
import pandas as pd
import pytest
from scipy import stats

from inducta import InputError, files, modeling
from tests.modeling.examples import design, level, sticky, threshold


def test_columns_score_as_they_stand_with_a_paired_standard_error():
    data = threshold.simulate(design(10, 20), rng=0).assign(half=0.5)
    data["guess"] = stats.norm.cdf(data["x"])
    scores = modeling.compare(["half", "guess"], data, response="yes").scores
    own = pd.Series(stats.bernoulli.logpmf(data["yes"], data["guess"]))
    assert scores["log_likelihood"].to_dict() == pytest.approx(
        {"guess": own.mean(), "half": np.log(0.5)}
    )
    assert scores["se"].max() == pytest.approx(own.groupby(data["participant"]).mean().sem())


def test_a_newcomers_trials_sum_to_their_marginal_likelihood():
    data = level.simulate(design(80, 6), rng=0)
    data["half"] = data["participant"] % 2
    result = modeling.compare(level, data, folds="half", workers=1)
    others = data[data["half"] == 1].groupby("participant")["y"].mean()
    variance = others.var() * (1 + 1 / 40) - 1 / 6
    normal = stats.multivariate_normal(np.full(6, others.mean()), np.eye(6) + variance)
    exact = normal.logpdf(data["y"].to_numpy().reshape(80, 6)[::2])
    assert result.participants["level"][::2].tolist() == pytest.approx(exact, abs=0.2)
    first = result.predictions["predicted"].to_numpy()[::12]
    assert first == pytest.approx(np.full(40, others.mean()), abs=0.15)


@pytest.mark.parametrize("hold_out", ["participant", "item"])
def test_people_who_differ_are_predicted_better_by_participant(hold_out):
    data = level.simulate(design(20, 12), spread={"level": 1.5}, rng=0).assign(
        item=[*range(12)] * 20
    )
    models = {"pooled": level.pooled(), "own": level}
    scores = modeling.compare(models, data, hold_out=hold_out, folds=2, workers=1).scores
    assert scores.index[0] == "own"
    assert scores.loc["pooled", "difference"] < -2 * scores.loc["pooled", "se"]


def test_each_model_gets_its_share_of_the_people():
    trials = design(20, 60)
    data = pd.concat(
        [threshold.simulate(trials[:900], rng=0), sticky.simulate(trials[900:], rng=0)]
    )
    typical = {"a": threshold.fix(lapse=0.05, slope=2, bias=0), "b": sticky.fix(stay=0.8)}
    result = modeling.compare(typical, data, workers=1)
    assert result.scores["share"].to_dict() == pytest.approx({"a": 0.75, "b": 0.25}, abs=0.05)
    assert len(result.plot().axes) == 3


def test_counts_without_people_hold_out_stimuli_and_prepare_once():
    calls = []

    def prepare(frame):
        calls.append(len(frame))
        return frame.assign(total=frame["yes"] * 0 + frame["n"])

    def fitter(training, rng):
        rate = training["yes"].sum() / training["total"].sum()
        return lambda rows: modeling.Binomial(rate, rows["total"])

    data = pd.DataFrame({"set": list("abc"), "yes": [10, 30, 80], "n": [100, 100, 200], "p": 0.3})
    own = modeling.Model(response="yes", fitter=fitter, prepare=prepare)
    models = {"own": own, "same": own, "column": "p"}
    result = modeling.compare(models, data, hold_out="set", shuffles=2, workers=1)
    rows = result.predictions.query("model == 'own' and shuffle == 0")
    assert rows["predicted"].tolist() == pytest.approx([110 / 3, 30, 40])
    assert result.scores.loc["column", "log_likelihood"] == pytest.approx(
        -stats.entropy([0.3, 0.7])
    )
    assert calls == [3]
    assert result.participants is None
    assert modeling.fit(own, data).predict(data).tolist() == pytest.approx([30, 30, 60])


def test_folds_are_stratified_by_condition():
    data = threshold.simulate(design(20, 2), rng=0).assign(
        p=0.5, group=lambda f: f["participant"] < 5
    )
    folds = modeling.compare("p", data, response="yes", condition="group", shuffles=3).folds
    assert folds[folds["participant"] < 5].groupby("shuffle")["fold"].nunique().tolist() == [5] * 3


def test_a_baseline_keeps_the_options():
    @modeling.model(response="pick")
    def chooser(trials):
        return modeling.Categorical([0.7, 0.2, 0.1], ["r", "g", "b"])

    data = chooser.simulate(design(4, 500), rng=0).assign(guess="r")
    fit = modeling.fit(chooser.baseline(data), data, by=None)
    assert fit.predict(data)[0] == pytest.approx([0.7, 0.2, 0.1], abs=0.03)
    scores = modeling.compare([chooser, "guess"], data, folds=2, workers=1).scores["log_likelihood"]
    expected = [-stats.entropy([0.7, 0.2, 0.1]), -stats.entropy([0.7, 0.15, 0.15])]
    assert scores.tolist() == pytest.approx(expected, abs=0.04)


SOURCE = """
from inducta import modeling

def scaled(x):
    return x / 2

@modeling.model(response="y", level=modeling.Real())
def mine(trials, level):
    return modeling.Normal(scaled(level), 1.0)
"""


def test_a_model_from_a_file_gives_the_same_scores_on_workers_and_a_cluster(tmp_path):
    from distributed import LocalCluster

    (tmp_path / "mine.py").write_text(SOURCE)
    models = {"file": files.run_file(tmp_path / "mine.py").mine}
    models["lambda"] = modeling.Model(lambda trials: modeling.Normal(0, 1), response="y")
    data = level.simulate(design(6, 5), rng=0)

    def scores(**where):
        return modeling.compare(models, data, folds=2, **where).scores

    here = scores(workers=1)
    pd.testing.assert_frame_equal(scores(workers=2), here)
    with LocalCluster(n_workers=1, threads_per_worker=1, dashboard_address=None) as cluster:
        pd.testing.assert_frame_equal(scores(scheduler=cluster.scheduler_address), here)


@pytest.mark.parametrize("by", ["participant", None])
def test_recovery_follows_conditions_on_any_number_of_workers(by):
    trials = design(8, 40).assign(group=lambda table: np.where(table.index % 2, "b", "a"))
    settings = {"values": {"level": {"a": 0, "b": 3}}, "condition": "group", "by": by, "repeats": 2}
    here, apart = (modeling.recover(level, trials, workers=n, **settings) for n in (1, 2))
    pd.testing.assert_frame_equal(here.estimates, apart.estimates)
    means = here.estimates.groupby("condition")["estimate"].mean()
    assert means["b"] - means["a"] == pytest.approx(3, abs=0.4)


def test_much_pooled_data_score_as_the_training_rate_does():
    coin = modeling.Model(
        lambda trials, rate: modeling.Bernoulli(rate),
        response="yes",
        parameters={"rate": modeling.Between(0, 1)},
    )
    data = coin.simulate(design(20, 100), rng=0)
    rows = modeling.compare(coin, data, by=None).predictions
    for fold, own in rows.groupby("fold"):
        rate = rows.loc[rows["fold"] != fold, "observed"].mean()
        exact = np.log(np.where(own["observed"], rate, 1 - rate))
        assert own["log_likelihood"].to_numpy() == pytest.approx(exact, abs=0.003)


def test_a_fitters_function_is_called_once_a_fold():
    calls = []

    def fitter(training, rng):
        return lambda rows: calls.append(len(rows)) or modeling.Bernoulli(0.5)

    own = modeling.Model(response="yes", fitter=fitter)
    modeling.compare(own, threshold.simulate(design(4, 10), rng=0), folds=2, workers=1)
    assert calls == [20, 20]


def test_recovery_tells_models_apart():
    found = modeling.recover(
        [threshold.pooled(), sticky.pooled()], design(4, 50), repeats=1, workers=1
    )
    assert found.confusion.to_numpy().tolist() == [[1, 0], [0, 1]]
    assert "simulated" in str(found)
    assert len(found.plot().axes) == 5


@pytest.mark.parametrize(
    ("models", "options", "message"),
    [
        ([threshold, level], {}, "different columns"),
        ([threshold, "x"], {}, "probability must be from 0 to 1"),
        ([threshold, threshold], {}, "same name"),
        ("x", {}, "response="),
        (threshold, {"folds": np.arange(12) % 2}, "several folds"),
        (threshold, {"hold_out": "simulated"}, "at least two"),
        (threshold, {"condition": "participant"}, "too few"),
    ],
)
def test_bad_comparisons_are_refused(models, options, message):
    data = level.simulate(threshold.simulate(design(3, 4), rng=0), rng=0)
    with pytest.raises(InputError, match=message):
        modeling.compare(models, data, **options)


@pytest.mark.parametrize(("seconds_each", "told"), [(1e-6, False), (0.1, True)])
def test_a_long_wait_is_announced_beforehand(seconds_each, told, monkeypatch, caplog):
    spent, logged = [0.0], []

    @modeling.model(response="yes", slope=modeling.Positive(), bias=modeling.Real())
    def costly(trials, slope, bias):
        spent[0] += seconds_each * len(slope) * len(trials["x"]) / 20
        return modeling.Bernoulli(stats.norm.cdf(slope * trials["x"] + bias))

    monkeypatch.setattr("time.thread_time", lambda: spent[0])
    data = threshold.simulate(design(12, 20), rng=0)
    modeling.compare(costly, data, workers=1, progress=lambda *_: logged.append(caplog.text))
    assert bool(logged[0]) == told
    if told:
        minutes = int(logged[0].split("roughly ")[1].split()[0])
        assert 0.3 < 60 * minutes / spent[0] < 3


def test_participants_under_another_name_are_held_out_or_missed_aloud():
    data = level.simulate(design(6, 6), rng=0)
    renamed = data.rename(columns={"participant": "subject"})
    named = modeling.compare(level, renamed, by="subject", folds=2)
    assert named.scores.equals(modeling.compare(level, data, folds=2).scores)
    assert not named.notes
    assert "by=" in modeling.compare(level, renamed, hold_out="subject", folds=2).notes[0]
