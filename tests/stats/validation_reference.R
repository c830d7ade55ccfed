# Simulates a cohort, and stores it with R's answers for test_validation_reference.py.
# From this folder: Rscript validation_reference.R. It needs jsonlite, logistf, metafor, pROC, PropCIs and sandwich.
suppressMessages({library(jsonlite); library(logistf); library(metafor); library(pROC); library(PropCIs)})
set.seed(20)
exact <- glm.control(epsilon = 1e-14, maxit = 100)

sizes <- c(35, 50, 70, 45, 60)
centre <- rep(seq_along(sizes), sizes)
n <- length(centre)
risk <- round(plogis(rnorm(n, -0.6, 1.3)), 3)
logit <- qlogis(risk)
y <- rbinom(n, 1, plogis(c(-0.8, 0.1, 0.9, 0, 0.4)[centre] + c(0.2, 2.4, 0.9, 0.4, 1.6)[centre] * logit))
a <- as.integer(risk >= 0.4)
b <- as.integer(logit + rnorm(n) > -1)
patient <- sort(sample(150, n, replace = TRUE))
weight <- round(runif(n, 1, 2.5), 2)
cohort <- data.frame(y, risk, centre, a, b, patient, weight)

# The predictive distribution under Jeffreys' prior, by adaptive quadrature.
prediction <- function(yi, vi) {
  at <- function(tau) {
    w <- 1 / (vi + tau^2)
    mean <- weighted.mean(yi, w)
    likelihood <- prod(dnorm(yi, mean, w^-0.5)) / sqrt(sum(w))
    list(density = likelihood * tau * sqrt(sum(w^2)), mean = mean, sd = sqrt(tau^2 + 1 / sum(w)))
  }
  total <- function(f) integrate(Vectorize(function(tau) f(at(tau))), 0, Inf, rel.tol = 1e-10, abs.tol = 0)$value
  whole <- total(function(one) one$density)
  below <- function(x) total(function(one) one$density * pnorm(x, one$mean, one$sd)) / whole
  sapply(c(0.025, 0.975), function(share) uniroot(function(x) below(x) - share, c(-15, 15), tol = 1e-9)$root)
}

reml <- function(yi, vi) rma(yi, vi, method = "REML", test = "adhoc", control = list(threshold = 1e-13, maxiter = 1e4))

pooled <- function(yi, vi, null = 0, back = identity) {
  fit <- reml(yi - null, vi)
  list(
    mean = back(c(fit$b) + null), ci = back(c(fit$ci.lb, fit$ci.ub) + null), p = fit$pval, tau = sqrt(fit$tau2),
    i2 = fit$I2 / 100, q_p = fit$QEp, weights = unname(weights(fit)) / 100, prediction = back(prediction(yi, vi))
  )
}

by_centre <- function(f) unname(sapply(split(data.frame(y, logit), centre), f))
curve <- function(y, score) roc(y, score, levels = 0:1, direction = "<")
areas <- by_centre(function(d) c(auc(curve(d$y, d$logit)), var(curve(d$y, d$logit))))
of_logit <- areas[2, ] / (areas[1, ] * (1 - areas[1, ]))^2
slopes <- by_centre(function(d) coef(summary(glm(y ~ logit, binomial, d, control = exact)))[2, 1:2])
levels <- by_centre(function(d) coef(summary(glm(y ~ offset(logit), binomial, d, control = exact)))[1, 1:2])
firth <- by_centre(function(d) {
  fit <- logistf(y ~ logit, d, pl = FALSE, control = logistf.control(maxit = 500, lconv = 1e-12, gconv = 1e-10, xconv = 1e-10))
  c(coef(fit)[2], fit$var[2, 2])
})
spread <- pooled(firth[1, ], firth[2, ])[c("tau", "i2", "q_p")]
average <- c(reml(firth[1, ], firth[2, ])$b)
at_average <- by_centre(function(d) {
  p <- fitted(glm(y ~ offset(average * logit), binomial, d, control = exact))
  solve(crossprod(cbind(1, d$logit) * sqrt(p * (1 - p))))[2, 2]
})

q <- rma(qlogis(areas[1, ]), of_logit, method = "EE")$QE
freedom <- by_centre(function(d) sum(1 / table(d$y))^2 / sum(table(d$y)^-2 / (table(d$y) - 1)))
welch <- sum((1 - proportions(1 / of_logit))^2 / freedom)
common <- glm(y ~ logit, binomial, control = exact)
points <- coords(curve(y, risk), "all")
targets <- c(0.6, 0.8, 0.9)

paired <- function(right_a, right_b) {
  only_a <- sum(right_a & !right_b)
  only_b <- sum(right_b & !right_a)
  list(
    only = c(only_a, only_b), p = mcnemar.test(table(right_a, right_b), correct = FALSE)$p.value,
    ci = c(scoreci.mp(only_b, only_a, length(right_a), 0.95)$conf.int)
  )
}

update_by <- function(formula) {
  fit <- glm(formula, binomial, control = exact)
  rows <- data.frame(y, logit)
  left_out <- sapply(seq_len(n), function(i) predict(glm(formula, binomial, rows[-i, ], control = exact), rows[i, ], "response"))
  clustered <- glm(formula, quasibinomial, weights = weight, control = exact)
  list(
    coef = unname(coef(fit)), se = unname(sqrt(diag(vcov(fit)))), brier = mean((y - left_out)^2),
    clustered_coef = unname(coef(clustered)),
    clustered_se = unname(sqrt(diag(sandwich::vcovCL(clustered, cluster = patient, type = "HC0", cadjust = FALSE))))
  )
}

width <- function(area, events, others) {
  both <- integrate(function(x) pnorm(x + sqrt(2) * qnorm(area))^2 * dnorm(x), -Inf, Inf, rel.tol = 1e-12)$value
  2 * qnorm(0.975) * sqrt((area * (1 - area) + (events + others - 2) * (both - area^2)) / (events * others))
}

alike <- list(values = c(0.42, 0.5, 0.47), variances = c(0.05, 0.02, 0.11))
answers <- list(
  versions = sapply(c("metafor", "pROC", "logistf", "PropCIs"), function(name) format(packageVersion(name)), simplify = FALSE),
  cohort = as.list(cohort),
  alike = c(alike, pooled(alike$values, alike$variances)),
  auc = c(list(each = areas[1, ], se = sqrt(of_logit)), pooled(qlogis(areas[1, ]), of_logit, back = plogis)),
  slope = c(list(each = slopes[1, ], se = slopes[2, ]), modifyList(pooled(firth[1, ], at_average, null = 1), spread)),
  in_the_large = c(list(each = levels[1, ], se = levels[2, ]), pooled(levels[1, ], levels[2, ]^2)),
  subgroup_auc_q = q,
  subgroup_auc_p = pf(q / 4 / (1 + 6 * welch / 24), 4, 24 / (3 * welch), lower.tail = FALSE),
  subgroup_calibration_p = anova(common, glm(y ~ logit * factor(centre), binomial, control = exact), test = "Rao")[2, "Pr(>Chi)"],
  targets = targets,
  for_sensitivity = sapply(targets, function(target) max(points$threshold[points$sensitivity >= target])),
  for_specificity = sapply(targets, function(target) min(points$threshold[points$specificity >= target])),
  zones = unclass(table(cut(risk, c(0, 0.2, 0.6, 1), right = FALSE), y)),
  sensitivity = paired(a[y == 1] == 1, b[y == 1] == 1),
  specificity = paired(a[y == 0] == 0, b[y == 0] == 0),
  intercept_update = update_by(y ~ offset(logit)),
  slope_update = update_by(y ~ logit),
  widths = c(width(0.6, 12, 40), width(0.9, 150, 70))
)
lines <- sapply(names(answers), function(key) paste0('"', key, '": ', toJSON(answers[[key]], digits = I(12), auto_unbox = TRUE)))
writeLines(c("{", paste(lines, collapse = ",\n"), "}"), "validation_reference.json")
