"""Verdicts on the paper's three hypotheses."""

import numpy as np
import pandas as pd

from inducta.behavior.individuals import ALPHA, MeanTest, mean_test
from inducta.behavior.ratings import paper, regression
from inducta.display import Verdict
from inducta.report.rounding import p_words
from inducta.stats import MixedFit

_SIGNS = {"n": 1, "s": 1, "noise": -1}
_WORDS = {"n": "sample size", "s": "smoothness", "noise": "noise"}


def verdicts(fit: MixedFit | None, correlations: pd.DataFrame) -> list[Verdict | None]:
    """One for each hypothesis, from Table 1 and each participant's correlations, or None."""
    return [_directions(fit), _smoothness_leads(correlations), _curve_leads(correlations)]


def _directions(fit: MixedFit | None) -> Verdict | None:
    if fit is None or not (found := [name for name in _SIGNS if name in fit.coefficients.index]):
        return None
    estimate, p = (fit.coefficients[column] for column in ("estimate", "p"))
    parts = [f"{_WORDS[name]} {estimate[name]:+.2f}, {p_words(p[name])}" for name in found]
    checks = [estimate[name] * _SIGNS[name] > 0 and p[name] < ALPHA for name in found]
    if untested := [_WORDS[name] for name in _SIGNS if name not in found]:
        parts.append(f"{' and '.join(untested)} not varied")
        checks.append(False)
    text = f"Rating points for one standard deviation: {'; '.join(parts).replace('-', '−')}."
    opposite = any(estimate[name] * _SIGNS[name] < 0 and p[name] < ALPHA for name in found)
    return Verdict.of(paper.HYPOTHESES[0], text, checks, refuted=opposite)


def _against(own: pd.DataFrame, first: str, rival: str) -> tuple[MeanTest, str]:
    """The test of one correlation's lead over another in size, and how the other compares."""
    a, b = (own[name] * np.sign(own[name].mean()) for name in (first, rival))
    lead = mean_test(a - b)
    size = "weaker" if lead.above else "stronger" if lead.below else "not significantly different"
    return lead, f"{mean_test(own[rival]).words(test=False)}, {size} ({p_words(lead.p)})."


def _testable(own: pd.DataFrame, names: list[str]) -> list[str]:
    return [name for name in names if name in own and own[name].count() > 1]


def _smoothness_leads(own: pd.DataFrame) -> Verdict | None:
    rivals = _testable(own, ["noise", "n"])
    if not rivals or not _testable(own, ["s"]):
        return None
    leads = {rival: _against(own, "s", rival) for rival in rivals}
    text = f"Correlation with smoothness: {mean_test(own['s']).words()}."
    text += "".join(f" With {_WORDS[rival]}: {words}" for rival, (_, words) in leads.items())
    ahead, behind = zip(*((lead.above, lead.below) for lead, _ in leads.values()), strict=True)
    return Verdict.of(paper.HYPOTHESES[1], text, ahead, refuted=any(behind))


def _curve_leads(own: pd.DataFrame) -> Verdict | None:
    rivals = _testable(own, list(regression.FACTORS))
    if not rivals or not _testable(own, ["eq7"]):
        return None
    curve, rival = mean_test(own["eq7"]), own[rivals].mean().abs().idxmax()
    lead, words = _against(own, "eq7", rival)
    sign = " That is the wrong sign: ratings should fall with error." if curve.above else ""
    text = (
        f"Correlation with the learning curve's error: {curve.words()}.{sign} With the strongest "
        f"factor, {_WORDS[rival]}: {words}"
    )
    return Verdict.of(paper.HYPOTHESES[2], text, [curve.below and lead.above])
