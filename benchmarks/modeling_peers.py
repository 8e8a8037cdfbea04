"""The peers' side of `benchmarks.modeling`. It imports nothing of Inducta, so any Python runs it.

python benchmarks/modeling_peers.py numpyro threshold DATA.npz
"""

import json
import sys
import time

import numpy as np

# Each parameter's range, its link's value at the prior's centre, and the prior's scale.
PRIORS = {
    "threshold": [(0.5, np.log(0.1 / 0.9), 1.5), (np.inf, np.log(2), 1.5), (None, 0.0, 2.0)],
    "learner": [(1.0, np.log(0.3 / 0.7), 1.5), (np.inf, np.log(4), 1.5), (None, 0.0, 2.0)],
    "forgetting": [(None, 1.0, 2.0), (np.inf, 0.0, 1.5), (np.inf, np.log(0.5), 1.5)],
}


def timed(call):
    start = time.perf_counter(), time.process_time()
    result = call()
    return result, np.subtract((time.perf_counter(), time.process_time()), start)


def numpyro(name, data):
    """NUTS with the same priors: one chain of 500 + 500, compilation taken off."""
    import jax
    import jax.numpy as jnp
    import numpyro
    from numpyro import distributions as dist

    x, y, left, right = (jnp.asarray(data[key]) for key in ("x", "y", "left", "right"))

    def likelihood(a, b, c):
        if name == "threshold":
            return dist.Bernoulli(a + (1 - 2 * a) * jax.nn.sigmoid(b * (x - c)))
        if name == "forgetting":
            return dist.Normal(a * jnp.exp(-b * abs(x)), c)

        def step(values, trial):
            (q0, q1), (arm, reward) = values, trial
            rate = a[:, 0]
            after = q0 + (1 - arm) * rate * (reward - q0), q1 + arm * rate * (reward - q1)
            return after, q1 - q0

        start = jnp.zeros(len(y)), jnp.zeros(len(y))
        lead = jax.lax.scan(step, start, (y.T * 1.0, jnp.where(y, right, left).T))[1].T
        return dist.Bernoulli(logits=b * lead + c)

    def model():
        median = numpyro.sample("median", dist.Normal(0, 1).expand([3]))
        spread = numpyro.sample("spread", dist.HalfNormal(0.6).expand([3]))
        if name == "forgetting":  # Its data pin each person down, so centred is the faster form.
            latent = numpyro.sample("z", dist.Normal(median, spread).expand([len(y), 3]))
        else:
            latent = median + spread * numpyro.sample("z", dist.Normal(0, 1).expand([len(y), 3]))
        values = []
        for z, (top, centre, scale) in zip(latent.T, PRIORS[name], strict=True):
            z = centre + scale * z
            values.append(z if top is None else jnp.exp(z) if top > 1 else top * jax.nn.sigmoid(z))
        numpyro.deterministic("values", jnp.stack(values))
        numpyro.sample("y", likelihood(*(v[:, None] for v in values)), obs=y)

    def run(steps):
        kernel = numpyro.infer.NUTS(model)
        mcmc = numpyro.infer.MCMC(kernel, num_warmup=steps, num_samples=steps, progress_bar=False)
        mcmc.run(jax.random.PRNGKey(0))
        return {key: np.asarray(draws) for key, draws in mcmc.get_samples().items()}

    run(1)
    compiling = timed(lambda: run(2))[1]
    draws, seconds = timed(lambda: run(500))
    levels = [0.5, 0.025, 0.975]
    ranges = {
        key: np.quantile(draws[key], levels, axis=0) for key in ("values", "spread", "median")
    }
    return ranges, seconds - compiling


def cpm(name, data):
    """The threshold model, by maximum a posteriori for each person: one pass of empirical Bayes."""
    import pandas as pd
    from cpm.generators import Parameters, Value, Wrapper
    from cpm.optimisation import FminBound, minimise

    def value(mean, sd, lower, upper):
        args = {"mean": mean, "sd": sd}
        return Value(value=mean, lower=lower, upper=upper, prior="truncated_normal", args=args)

    def model(parameters, trial):
        lapse, slope, bias = parameters.lapse.value, parameters.slope.value, parameters.bias.value
        p = lapse + (1 - 2 * lapse) / (1 + np.exp(-slope * (trial["x"] - bias)))
        return {"dependent": np.array([p])}

    people, trials = data["y"].shape
    table = pd.DataFrame(
        {
            "ppt": np.arange(people).repeat(trials),
            "x": data["x"].ravel(),
            "observed": data["y"].ravel(),
        }
    )
    parameters = Parameters(
        lapse=value(0.08, 0.04, 1e-4, 0.5), slope=value(3, 2, 0.01, 20), bias=value(0.3, 0.7, -4, 4)
    )
    optimiser = FminBound(
        model=Wrapper(model=model, data=table[table["ppt"] == 0], parameters=parameters),
        data=table.groupby("ppt"),
        initial_guess=[[0.08, 3, 0.3]],
        minimisation=minimise.LogLikelihood.bernoulli,
        prior=True,
        ppt_identifier="ppt",
        approx_grad=True,
    )
    seconds = timed(optimiser.optimise)[1]
    found = [[fit[key] for key in ("lapse", "slope", "bias")] for fit in optimiser.parameters]
    return {"values": np.array(found).T[None]}, seconds


def adopy(name, data):
    """One update and one choice of its logistic model, on the given grid, for each trial."""
    vars(np).update(int=int, float=float)  # ADOpy 0.4.1 uses names that NumPy has dropped.
    from adopy.tasks.psi import EnginePsi, ModelLogistic

    grid = {key: data[key] for key in ("threshold", "slope", "lapse_rate")} | {"guess_rate": [0.5]}
    engine = EnginePsi(ModelLogistic(), {"stimulus": data["stimulus"]}, grid)
    design, chosen = engine.get_design(), []

    def run():
        nonlocal design
        for answer in data["answers"]:
            chosen.append(design["stimulus"])
            engine.update(design, answer)
            design = engine.get_design()

    seconds = timed(run)[1] / len(chosen)
    return {"chosen": np.array(chosen)}, seconds


if __name__ == "__main__":
    peer, name, path = sys.argv[1:]
    found, (wall, cpu) = {"numpyro": numpyro, "cpm": cpm, "adopy": adopy}[peer](name, np.load(path))
    print(json.dumps({"wall": wall, "cpu": cpu} | {k: v.tolist() for k, v in found.items()}))
