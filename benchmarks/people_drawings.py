"""Accuracy on forecasts: `python -m benchmarks.people_drawings POINTS DRAWINGS`.

A fifth of the participants, drawn with seed 0, took no part in choosing the models' form.
"""

import sys

import numpy as np
import pandas as pd

from inducta import behavior, modeling
from inducta.behavior.drawings import columns, learners, outside, plots, scoring
from inducta.display import as_text


def main(points_file: str, drawings_file: str) -> None:
    points, drawings = pd.read_csv(points_file), pd.read_csv(drawings_file)
    print(behavior.fit_drawings(points, drawings))

    people = np.sort(drawings["participant"].unique())
    locked = np.random.default_rng(0).permutation(people)[: len(people) // 5]
    trials = columns.complete(columns.join(points, drawings), None)[0]
    rows = learners.with_curves(plots.at_steps(trials, plots.read_plots(trials), inside=False))
    is_locked = rows["participant"].isin(locked.astype(str)).to_numpy()
    models = outside.models_by_stimulus(rows)
    comparison = modeling.compare(models, rows, folds=is_locked, workers=1)
    predicted = scoring.held_out(comparison).drop(columns=outside.STRUCTURES[:3])
    shown = zip(rows["at"], rows["x"], rows["y"], strict=True)
    predicted["repeated year"] = [np.interp(at, x, y, period=1) for at, x, y in shown]
    rows, misses = rows[is_locked], predicted.sub(rows["drawn"], axis=0)[is_locked]

    errors = (misses.div(rows["unit"], axis=0) ** 2).groupby(rows["drawing"]).mean() ** 0.5
    who = rows.groupby("drawing")["participant"].first().to_numpy()
    scores = scoring.intervals(errors, who, np.random.default_rng(0))
    print(f"\n{as_text([scoring.score_table(scores, f'The {len(locked)} locked away')])}")

    spread = rows.groupby("stimulus")["drawn"].transform("std")
    to_mean = misses.div(spread, axis=0).groupby([rows["item"], rows["at"]]).mean()
    print("\nRMSE to their mean drawing, in SDs of the stimulus's drawings")
    print(((to_mean**2).groupby("item").mean() ** 0.5).mean().round(3).to_string())


if __name__ == "__main__":
    main(*sys.argv[1:])
