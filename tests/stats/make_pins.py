"""Record what R says, in pins.json and public_pins.json.

Run `python -m tests.stats.make_pins`. It needs R with lmerTest, glmmTMB, emmeans and car.
"""

import json
import subprocess
import tempfile
from pathlib import Path

from tests.stats import public
from tests.stats.cases import COMPARISONS, MODELS, PINS, RIGHT_SIDES, table

PRELUDE = """
suppressMessages(library(lmerTest))
d <- read.csv("data.csv", check.names = FALSE)
d$late <- d$late == "True"
d$kind <- factor(d$kind, c("high", "Low", "mid"))
tight <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-10, maxfun = 1e6))
say <- function(case, key, x) cat("PIN", case, key, x, "\\n", sep = "\\t")
fit <- function(f, reml) suppressMessages(lmer(as.formula(f), d, REML = reml, control = tight))
model <- function(case, f, reml) {
  m <- fit(f, reml)
  table <- coef(summary(m))
  say(case, "term", rownames(table))
  for (i in 1:5) say(case, c("estimate", "se", "df", "t", "p")[i], table[, i])
  say(case, "criterion", -2 * as.numeric(logLik(m)))
  say(case, "aic_bic", c(AIC(m), BIC(m)))
  say(case, "singular", as.numeric(isSingular(m)))
  say(case, "n_obs", nobs(m))
  parts <- as.data.frame(VarCorr(m))
  say(case, "sd", sort(parts$sdcor[is.na(parts$var2)]))
  say(case, "correlation", sort(parts$sdcor[!is.na(parts$var2)]))
  say(case, "p03", unlist(ranef(m)$participant["p03", ]))
  say(case, "fitted", fitted(m)[1:3])
}
test <- function(case, a, b) {
  small <- fit(a, FALSE)
  large <- fit(b, FALSE)
  say(case, "test", unlist(anova(small, large)[2, c("Chisq", "Df", "Pr(>Chisq)")]))
}
columns <- function(side) {
  x <- model.matrix(as.formula(paste("~", side)), d)
  say(side, "term", colnames(x))
  say(side, "sums", colSums(x * d$rating))
}
options(digits = 12)
say("made with", "term", c(R.version.string, paste("lmerTest", packageVersion("lmerTest"))))
"""


def simulated() -> None:
    calls = [
        f'model("{name}, {method}", "{formula}", {reml})'
        for name, formula in MODELS.items()
        for method, reml in (("REML", "TRUE"), ("ML", "FALSE"))
    ]
    calls += [f'test("{name}", "{a}", "{b}")' for name, (a, b) in COMPARISONS.items()]
    calls += [f'columns("{side}")' for side in RIGHT_SIDES]
    record(PRELUDE, calls, {"data": table()}, PINS)


def fit_in_r(name: str, function: str = "") -> str:
    """R's call for a public model."""
    model = public.MODELS[name]
    options = [model.formula, "d"]
    if model.in_r:
        options.append(model.in_r)
    if model.family == "normal":
        return f"lmer({', '.join(options)}, control = linear)"
    link = (model.options or {}).get("link")
    options.append(f'family = binomial("{link}")' if link else f"family = {model.family}")
    if not function:
        options.append("control = general")
    return f"{function or 'glmer'}({', '.join(options)})"


def real() -> None:
    calls = []
    for name, model in public.MODELS.items():
        calls += [
            f'd <- read("{model.data}")',
            f"m <- {fit_in_r(name)}",
            f'details("{name}", m, d)',
        ]
        if name in public.PROFILED:
            calls.append(f'profiled("{name}", m)')
        for case, (of, options, call) in public.MEANS.items():
            if of == name:
                calls.append(
                    f'marginal("means: {case}", {call}, "{options.get("adjust", "tukey")}")'
                )
        if model.family == "normal":
            calls.append(f'tests("{name}", m)')
            continue
        calls += [
            'old <- options(contrasts = c("contr.sum", "contr.poly"))',
            f'wald("{name}", {fit_in_r(name, "glmmTMB")})',
            "options(old)",
            f"m <- {fit_in_r(name, 'glmmTMB')}",
            f'estimates("{name}, glmmTMB", m, coef(summary(m))$cond)',
        ]
    labels = json.dumps(public.LABELS, ensure_ascii=False)[1:-1]
    calls += ['icuSetCollate(locale = "en_US")', f'say("labels", "term", sort(c({labels})))']
    tables = {model.data: public.load(model.data) for model in public.MODELS.values()}
    prelude = Path(__file__).with_name("public_pins.R").read_text(encoding="utf-8")
    record(prelude, calls, tables, public.PINS)


def record(prelude: str, calls: list[str], tables: dict, path: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for name, frame in tables.items():
            frame.to_csv(Path(folder, f"{name}.csv"), index=False)
        Path(folder, "pins.R").write_text(prelude + "\n".join(calls), encoding="utf-8")
        output = subprocess.check_output(["Rscript", "pins.R"], cwd=folder, encoding="utf-8")
    pins: dict[str, dict] = {}
    for line in output.splitlines():
        if line.startswith("PIN"):
            _, case, key, *values = filter(None, line.split("\t"))
            if key != "term":
                values = [float("nan" if value == "NA" else value) for value in values]
            pins.setdefault(case, {})[key] = values
    lines = [f"{json.dumps(case)}: {json.dumps(values)}" for case, values in pins.items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    simulated()
    real()
