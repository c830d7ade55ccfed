# Simulates a cohort with competing events and tied times, and writes it with R's answers:
#   Rscript tests/stats/follow_up_reference.R tests/stats/follow_up_reference.json
suppressMessages({library(survival); library(cmprsk); library(riskRegression); library(prodlim); library(jsonlite)})
set.seed(20)
n <- 120
d <- data.frame(a = round(rnorm(n), 2), b = round(rlnorm(n), 2), arm = sample(0:2, n, TRUE))
first <- rexp(n, exp(0.7 * d$a + 0.3 * (d$arm == 2)) / 20)
other <- rexp(n, exp(-0.3 * d$a + 0.2 * d$b) / 25)
leaving <- runif(n, 2, 45)
d$time <- ceiling(pmin(first, other, leaving))
d$event <- ifelse(leaving < pmin(first, other), 0, ifelse(first < other, 1, 2))
d$risk <- round(plogis(d$a - 0.5), 2)
x <- cbind(d$a, d$b, d$arm == 1, d$arm == 2)
horizons <- c(6.5, 12.5, 18.5)
out <- list(cohort = d, horizons = horizons)
out$versions <- sapply(c("survival", "cmprsk", "riskRegression"), function(p) as.character(packageVersion(p)), simplify = FALSE)

curve <- survfit(Surv(time, factor(event, 0:2)) ~ 1, d, conf.type = "log-log")
out$incidence <- list(times = curve$time, incidence = curve$pstate[, 2], se = curve$std.err[, 2],
                      ci_low = curve$lower[, 2], ci_high = curve$upper[, 2])

gray <- function(event, arm) as.list(cuminc(d$time, event, arm)$Tests[1, ])
out$gray <- list(three = gray(d$event, d$arm), two = gray(d$event, d$a > 0),
                 one_ends_early = gray(d$event, d$time < 10 & d$b > 1),
                 none_censored = gray(pmax(d$event, 1), d$arm))

fit <- crr(d$time, d$event, x, gtol = 1e-12, maxiter = 50)
predicted <- predict(fit, x[1:5, ])
out$fine_gray <- list(coef = fit$coef, covariance = fit$var, loglik = fit$loglik,
                      risks = predicted[findInterval(horizons, predicted[, 1]), -1])

apart_by_arm <- crr(d$time, d$event, x, cengroup = d$arm, gtol = 1e-12, maxiter = 50)
out$censoring_strata <- list(coef = apart_by_arm$coef, covariance = apart_by_arm$var)

outlasting <- concordance(Surv(ifelse(event == 2, 1000, time), event == 1) ~ risk, d, reverse = TRUE)
out$c_index <- list(value = outlasting$concordance, se = sqrt(outlasting$var))

scored <- Score(list(matrix(d$risk, n, 3)), Hist(time, event) ~ 1, d, times = horizons, cause = 1,
                null.model = FALSE, se.fit = FALSE)
out$auc <- scored$AUC$score$AUC
out$brier <- scored$Brier$score$Brier
out$auc_without_competing <- Score(list(matrix(d$risk, n, 3)), Hist(time, as.numeric(event == 1)) ~ 1, d, times = horizons,
                                   metrics = "auc", null.model = FALSE, se.fit = FALSE)$AUC$score$AUC

tight <- coxph.control(eps = 1e-12, toler.chol = 1e-13)
out$zph <- cox.zph(coxph(Surv(time, event == 1) ~ a + b + factor(arm), d, control = tight))$table

# finegray and crr differ where censoring ties with an event, so here it comes half a unit later.
apart <- transform(d, time = time + 0.5 * (event == 0))
long <- finegray(Surv(time, factor(event, 0:2)) ~ ., apart, etype = 1)
weighted <- coxph(Surv(fgstart, fgstop, fgstatus) ~ a + b + factor(arm), long, weights = fgwt, ties = "breslow",
                  robust = FALSE, control = tight)
incidence <- survfit(Surv(time, factor(event, 0:2)) ~ 1, apart)
just_before <- stepfun(incidence$time, c(0, incidence$pstate[, 2]), right = TRUE)
out$zph_competing <- cox.zph(weighted, transform = function(t) just_before(t))$table
out$score_competing <- coxph(Surv(fgstart, fgstop, fgstatus) ~ a, long, weights = fgwt, ties = "breslow", robust = FALSE)$score

write_json(out, commandArgs(TRUE)[1], digits = 11, auto_unbox = TRUE, dataframe = "columns", na = "null")
