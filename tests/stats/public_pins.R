# The functions that make_pins.py calls for the cases in public.py.
suppressMessages({ library(lmerTest); library(glmmTMB); library(emmeans) })
options(digits = 10)
emm_options(lmer.df = "satterthwaite")
say <- function(case, key, x) cat("PIN", case, key, x, "\n", sep = "\t")
tight <- list(rhoend = 1e-10, maxfun = 1e6)
linear <- lmerControl(optimizer = "bobyqa", optCtrl = tight)
general <- glmerControl(optimizer = "bobyqa", tolPwrss = 1e-13)
rows <- c(1, 20, 41)

read <- function(name) {
  d <- read.csv(paste0(name, ".csv"), stringsAsFactors = TRUE)
  if (!is.null(d$temperature)) d$temperature <- ordered(d$temperature)
  for (id in intersect(names(d), c("replicate", "LOCATION", "BROOD", "Worker"))) d[[id]] <- factor(d[[id]])
  d
}

estimates <- function(case, m, table) {
  say(case, "term", rownames(table))
  say(case, "estimate", table[, 1])
  say(case, "se", table[, 2])
  say(case, "criterion", -2 * as.numeric(logLik(m)))
  say(case, "aic_bic", c(AIC(m), BIC(m)))
}

details <- function(case, m, d) {
  estimates(case, m, coef(summary(m)))
  parts <- as.data.frame(VarCorr(m))
  say(case, "sd", sort(parts$sdcor[is.na(parts$var2)]))
  say(case, "correlation", sort(parts$sdcor[!is.na(parts$var2)]))
  effects <- as.data.frame(ranef(m))
  say(case, "effects", c(range(effects$condval), sum(abs(effects$condval))))
  say(case, "effects_se", c(range(effects$condsd), sum(effects$condsd)))
  say(case, "fitted", fitted(m)[rows])
  say(case, "fixed_part", (getME(m, "X") %*% fixef(m) + getME(m, "offset"))[rows])
  say(case, "pearson", sum(residuals(m, "pearson")^2) / df.residual(m))
  # The variances in Nakagawa's R2: of the fixed effects, and of each row's random effects.
  random <- sum((getME(m, "Z") %*% getME(m, "Lambda"))^2) / nobs(m) * sigma(m)^2
  say(case, "variances", c(var(as.vector(getME(m, "X") %*% fixef(m))), random))
}

tests <- function(case, m) {
  say(case, "df", coef(summary(m))[, "df"])
  table <- suppressMessages(anova(m))
  table <- table[!is.na(table$NumDF), ]
  say(case, "anova", t(as.matrix(table[, c("F value", "NumDF", "DenDF", "Pr(>F)")])))
}

wald <- function(case, m) say(case, "anova", t(as.matrix(car::Anova(m, type = 3)[-1, ])))

profiled <- function(case, m) {
  limits <- confint(profile(m, which = "theta_", delta = 0.1))
  say(case, "lower", sort(limits[, 1]))
  say(case, "upper", sort(limits[, 2]))
}

marginal <- function(case, grid, adjust) {
  table <- as.data.frame(summary(grid))
  for (i in 1:5) say(case, c("estimate", "se", "df", "lower", "upper")[i], rev(table)[[6 - i]])
  table <- as.data.frame(pairs(grid, adjust = adjust))
  for (i in c(1:3, 5)) say(case, paste("pairs", c("estimate", "se", "df", "", "p")[i]), rev(table)[[6 - i]])
}
