regression_data <- function() {
  data <- chain_data()
  eta <- 0.3 + 0.5 * data$x + 0.3 * (data$g == "b")
  data$exposure <- runif(500, 1, 3)
  data$trials <- sample(3:9, 500, replace = TRUE)
  data$count <- rnbinom(500, 4, mu = data$exposure * exp(eta + data$state))
  data$hits <- rbinom(500, data$trials, plogis(eta - data$state))
  data$amount <- rgamma(500, 3, 3 / exp(eta + data$state))
  data$kind <- cut(eta + rlogis(500), c(-Inf, 0, 1, Inf), c("u", "v", "w"))
  data
}
data <- regression_data()
exact <- glm.control(1e-14, 100)

expect_same_regression <- function(fit, reference, same_loglik = TRUE) {
  expect_equal(c(fit$emission$coefficients), c(t(coef(reference))), tolerance = 1e-6)
  if (same_loglik) {
    expect_equal(
      c(logLik(fit), AIC(fit), BIC(fit)),
      c(logLik(reference), AIC(reference), BIC(reference))
    )
  }
}

test_that("a one-state normal fit is lm(), on old and new data", {
  new <- data.frame(x = c(-1, 2), z = c(1500, 4000), g = "c", exposure = 2)
  formulas <- c(
    y ~ x * g + z,
    y ~ poly(x, 2) + splines::ns(z, 3),
    y ~ 0 + g,
    y ~ scale(z) + offset(exposure)
  )
  for (formula in formulas) {
    fit <- hmm_fit(formula, data, 1)
    reference <- lm(formula, data)
    expect_same_regression(fit, reference)
    expect_equal(predict(fit, new, "mean")$estimate, unname(predict(reference, new)))
  }
})

test_that("a one-state fit is glm()", {
  models <- list(
    poisson = count ~ x + g + offset(log(exposure)),
    binomial = cbind(hits, trials - hits) ~ x,
    binomial = factor(hits > 1) ~ x + g
  )
  for (k in seq_along(models)) {
    fit <- hmm_fit(models[[k]], data, 1, family = names(models)[k])
    reference <- glm(models[[k]], names(models)[k], data, control = exact)
    expect_same_regression(fit, reference)
    expect_equal(vcov(fit)[-(1:2), -(1:2)], vcov(reference), tolerance = 1e-5, ignore_attr = TRUE)
  }
  gamma <- glm(amount ~ x, Gamma("log"), data, control = exact)
  expect_same_regression(hmm_fit(amount ~ x, data, 1, family = "gamma"), gamma, FALSE)
  lognormal <- lm(log(amount) ~ x, data)
  expect_same_regression(hmm_fit(amount ~ x, data, 1, family = "lognormal"), lognormal, FALSE)
  skip_if_not_installed("MASS")
  expect_same_regression(
    hmm_fit(count ~ x, data, 1, family = "negbinomial"),
    MASS::glm.nb(count ~ x, data)
  )
})

test_that("a one-state categorical fit solves the multinomial logit's equations", {
  x <- cbind(1, data$x)
  odds <- exp(x %*% t(hmm_fit(kind ~ x, data, 1)$emission$coefficients[1, , ]))
  residuals <- diag(3)[data$kind, ] - odds / rowSums(odds)
  expect_lt(max(abs(crossprod(x, residuals))), 1e-4)
})

test_that("lags stay within their sequences, whose first rows are conditioned on", {
  lag <- function(v, k) ave(v, data$id, FUN = function(v) c(rep(NA, k), head(v, -k)))
  fit <- hmm_fit(y ~ x, data, 1, id = "id", ar = 2)
  expect_same_regression(fit, lm(y ~ x + lag(y, 1) + lag(y, 2), data))
  expect_equal(nobs(fit), 450)
  fit <- hmm_fit(cbind(y, x) ~ 1, data, 1, id = "id", ar = 1)
  expect_same_regression(fit, lm(cbind(y, x) ~ lag(y, 1) + lag(x, 1), data), FALSE)
  expect_message(hmm_fit(replace(data$y, 9, NA), 1, ar = 1), "follow a missing value")
  expect_fit_error(hmm_fit(count ~ 1, data, 1, family = "poisson", ar = 1), "`ar` needs")
})

test_that("row t's covariates drive the move into t, and the truth is recovered", {
  fit <- hmm_fit(y ~ x, data, 2, transition = ~x)
  b <- coef(fit)
  line <- function(name, x) b[[paste0(name, ":(Intercept)")]] + b[[paste0(name, ":x")]] * x
  moves <- function(t) {
    leave <- plogis(c(line("transition[1,2]", data$x[t]), line("transition[2,1]", data$x[t])))
    rbind(c(1 - leave[1], leave[1]), c(leave[2], 1 - leave[2]))
  }
  means <- cbind(line("mean[1]", data$x), line("mean[2]", data$x))
  logs <- matrix(dnorm(data$y, means, rep(fit$emission$sd, each = 500), log = TRUE), 500)
  expect_equal(fit$loglik, oracle_loglik(fit$initial, moves, logs))
  truth <- c(-1.5, -2, -0.5, 0.8, 0, 4, 0.5, 0.5, 1, 1)
  expect_lt(max(abs(b[-(1:2)] - truth) / fit_errors(fit)[-(1:2)]), 4)
})

test_that("gradients are exact in every part that takes covariates", {
  fit <- hmm_fit(y ~ x, data, 2, id = "id", transition = ~z, initial = ~x, ar = 1, tied = "sd")
  expect_maximum(fit)
  expect_exact_covariance(fit)
  formulas <- list(
    y ~ x,
    count ~ x,
    count ~ x,
    amount ~ x,
    amount ~ x,
    amount ~ x,
    kind ~ x,
    cbind(hits, trials - hits) ~ x,
    cbind(y, exposure) ~ x
  )
  families <- c(
    "t",
    "poisson",
    "negbinomial",
    "gamma",
    "lognormal",
    "weibull",
    "categorical",
    "binomial",
    "mvnormal"
  )
  known <- replace(data$state, c(TRUE, FALSE), NA)
  for (k in seq_along(formulas)) {
    fixed <- if (families[k] == "t") c(df = 5)
    expect_maximum(hmm_fit(
      formulas[[k]],
      data,
      family = families[k],
      known_states = known,
      fixed = fixed
    ))
  }
})

test_that("covariates may be in any units", {
  fit <- hmm_fit(y ~ x, data, 2, transition = ~x)
  slopes <- endsWith(names(coef(fit)), ":x")
  for (change in list(c(1e-9, 0), c(1e9, 0), c(1, 1e6))) {
    moved <- hmm_fit(y ~ x, transform(data, x = x * change[1] + change[2]), 2, transition = ~x)
    expect_equal(moved$loglik, fit$loglik)
    expect_equal(coef(moved)[slopes] * change[1], coef(fit)[slopes], tolerance = 1e-5)
    expect_equal(fit_errors(moved)[slopes] * change[1], fit_errors(fit)[slopes], tolerance = 1e-4)
  }
})

test_that("a missing response changes nothing, whatever else its row lacks", {
  data <- chain_data(200)
  data$s <- rbinom(200, 10, plogis(c(-1, 1)[data$state] + 0.9 * data$x))
  data$f <- 10 - data$s + (data$x > 0)
  data$n <- data$s + data$f
  padded <- data[c(1:200, NA), ]
  fits <- list(
    function(data) hmm_fit(cbind(s, f) ~ x, data, n_states = 1, family = "binomial"),
    function(data) hmm_fit(s ~ x + offset(log(n)), data, n_states = 1, family = "poisson"),
    function(data) {
      hmm_fit(hmm_model(two_state_moves, emit_binomial("n", c(0.45, 0.55))), data[c("s", "n")])
    }
  )
  for (fit_to in fits) {
    expect_equal(coef(fit_to(padded)), coef(fit_to(data)), tolerance = 1e-4)
    expect_maximum(fit_to(padded))
  }
})

test_that("a formula without an intercept fits as in glm()", {
  data <- transform(chain_data(200), count = rpois(200, 3), won = rbinom(200, 1, 0.4))
  cases <- list(
    normal = y ~ 0 + x,
    normal = y ~ g - 1,
    poisson = count ~ 0 + g + x,
    binomial = won ~ 0 + z
  )
  for (k in seq_along(cases)) {
    fit <- hmm_fit(cases[[k]], data, n_states = 1, family = names(cases)[k])
    expected <- glm(cases[[k]], sub("normal", "gaussian", names(cases)[k]), data)
    expect_near(fit$emission$coefficients, coef(expected), 1e-5)
  }
  fit_to <- function(x, moves, first) {
    hmm_fit(x, data, n_states = 2, transition = moves, initial = first, id = "id")
  }
  data$side <- factor(data$id %% 2)
  cells <- fit_to(y ~ 0 + g, ~ 0 + g, ~ 0 + side)
  expect_equal(logLik(cells), logLik(fit_to(y ~ g, ~g, ~side)), tolerance = 1e-8)
  expect_exact_covariance(hmm_fit(y ~ 0 + g, data, n_states = 2, transition = ~ 0 + g))
})

test_that("automatic starts leave every zero mass room to grow", {
  data <- transform(chain_data(200), y = rpois(200, exp(state + x)) * (runif(200) > 0.15))
  family <- hmm_family("poisson", zero_mass = TRUE)
  start <- hmm_fit(y ~ x, data, n_states = 3, family = family, n_starts = 1, max_iter = 0)
  expect_gte(min(start$emission$zero_mass), 0.01)
})

test_that("automatic starts find the level of a large response without an intercept", {
  data <- chain_data(300)
  data$y <- rpois(300, 1e5 * c(1, 1.5)[data$state])
  for (family in c("poisson", "gamma", "t")) {
    fit_to <- function(formula) hmm_fit(formula, data, n_states = 2, family = family, n_starts = 6)
    expect_near(fit_to(y ~ 0 + g)$loglik, fit_to(y ~ g)$loglik, 1e-3)
  }
})

test_that("a covariate that varies in one short stretch of long data is estimated", {
  set.seed(1)
  state <- 1 + cumsum(runif(40000) < 0.05) %% 2
  data <- data.frame(
    k = rpois(40000, exp(state)),
    law = 1:40000 > 39600,
    id = rep(1:4000, each = 10)
  )
  fit_to <- function(...) hmm_fit(..., data = data, family = "poisson")
  for (id in list(NULL, "id")) {
    null <- fit_to(k ~ 1, n_states = 2, id = id)
    parts <- list(
      list(k ~ law),
      list(k ~ 1, transition = ~law),
      if (!is.null(id)) list(k ~ 1, initial = ~law)
    )
    for (part in Filter(length, parts)) {
      found <- do.call(fit_to, c(part, list(n_states = 2, n_starts = 6, id = id)))
      expect_near(found$loglik, do.call(fit_to, c(part, list(start = null, id = id)))$loglik, 1e-3)
    }
  }
})
