# Fits with covariates and lags, against the oracle on densities worked out from their coefficients.

covariate_data <- withr::with_seed(1, {
  state <- as.integer(simulate(model_g(), n = 300)$state)
  x <- rnorm(300)
  data.frame(
    x,
    g = factor(sample(c("u", "v"), 300, TRUE)),
    y = rnorm(300, 4 * state + x),
    who = 1:3
  )
})

quick_fit <- function(...) {
  withr::with_seed(1, suppressWarnings(hmm_fit(..., n_states = 2, n_starts = 2)))
}

regression_logs <- function(fit, y, x) {
  means <- x %*% t(fit$emission$coefficients)
  dnorm(y, means, rep(fit$emission$sd, each = length(y)), log = TRUE)
}

moves_at <- function(fit, x) {
  odds <- function(t) exp(apply(fit$covariates$transition$coefficients, 1:2, crossprod, x[t, ]))
  function(t) odds(t) / rowSums(odds(t))
}

test_that("covariates drive the emissions and the move into their own row", {
  fit <- quick_fit(y ~ x, covariate_data, transition = ~ x + g)
  data <- covariate_data[1:43, ]
  data$y[c(8, 41:43)] <- NA
  moves <- moves_at(fit, model.matrix(~ x + g, data))
  logs <- regression_logs(fit, data$y, cbind(1, data$x))
  expect_oracle(fit, data, logs, moves)
  expect_stream(fit, data)
  best <- hmm_best_paths(fit, data[1:5, ], k = 3)$log_prob
  expect_near(best, sort(oracle_paths(fit$initial, moves, logs[1:5, ])$log_prob, TRUE)[1:3], 1e-10)

  ahead <- oracle_states(fit$initial, moves, logs)$filtered[41:43, ]
  means <- cbind(1, data$x[41:43]) %*% t(fit$emission$coefficients)
  forecast <- hmm_forecast(fit, data[1:40, ], newdata = data[41:43, c("g", "x")])
  expect_near(forecast$states, ahead, 1e-10)
  expect_near(forecast$response$mean, rowSums(ahead * means), 1e-10)
  expect_refusal(hmm_forecast(fit, h = 2), "data", "future values of", "`x`")
  expect_refusal(hmm_forecast(fit, newdata = data.frame(x = 1, g = "w")), "data", "`g`", "\"w\"")
  expect_refusal(hmm_forecast(fit, newdata = data.frame(x = "1", g = "u")), "data", "`x`")

  drawn <- simulate(fit, nsim = 10, seed = 2)
  expect_equal(drawn$x, rep(covariate_data$x, 10))
  expect_standard_normal(residuals(fit, data = drawn, id = "id"))
})

test_that("a stream takes a first row whose transition covariate is missing", {
  data <- transform(covariate_data, x = c(NA, x[-1]))
  expect_stream(quick_fit(y ~ 1, data, transition = ~x), data[1:20, ])
})

test_that("a fit's id column splits new data, streams and forecasts", {
  fit <- quick_fit(y ~ x, covariate_data, id = "who", initial = ~g, transition = ~x)
  expect_equal(hmm_loglik(fit, covariate_data), fit$loglik)
  expect_equal(stream_through(fit, covariate_data, c(1, 5, 100, 300), lag = 1)$loglik, fit$loglik)
  future <- data.frame(who = c(3, 2, 1, 1, 2, 3), x = 1:6)
  forecast <- hmm_forecast(fit, newdata = future)$response
  alone <- hmm_forecast(fit, subset(covariate_data, who == 3), newdata = future[c(1, 6), ])$response
  expect_near(forecast[5:6, ], alone, 1e-10)
})

test_that("an autoregression conditions on its first rows, and forecasts its mean exactly", {
  fit <- quick_fit(y ~ 1, covariate_data, ar = 2)
  y <- replace(covariate_data$y[1:40], 15, NA)
  expect_oracle(fit, y, regression_logs(fit, y, cbind(1, c(NA, y[-40]), c(NA, NA, y[-(39:40)]))))
  expect_stream(fit, y)
  expect_equal(which(is.na(residuals(fit, data = y))), c(1, 2, 15:17))
  expect_standard_normal(residuals(fit, data = simulate(fit, n = 3000, seed = 3)))

  set.seed(4)
  forecast <- hmm_forecast(fit, y, h = 2)
  coefficients <- fit$emission$coefficients
  first <- c(coefficients %*% c(1, y[40:39]))
  second <- cbind(1, first, y[40]) %*% t(coefficients)
  chances <- forecast$states[1, ]
  expected <- c(sum(chances * first), sum(chances * fit$transition * second))
  expect_near(forecast$response$mean, expected, 1e-10)
  # The bounds come from 20,000 paths.
  expect_near(
    sum(chances * pnorm(forecast$response$upper[1], first, fit$emission$sd)),
    0.975,
    0.005
  )
  expect_refusal(hmm_forecast(fit, y[1:16]), "data", "must be observed")
})

test_that("every kind of regression simulates, streams, forecasts and has residuals", {
  data <- transform(covariate_data, k = round(abs(y)), p = abs(y), s = cut(y, 3), z = y + rev(x))
  data$f <- data$who + 2
  fits <- list(
    quick_fit(k ~ x + offset(log(who)), data, family = "poisson"),
    quick_fit(k ~ g, data, family = "negbinomial"),
    quick_fit(cbind(k, f) ~ x, data, family = "binomial"),
    quick_fit(p ~ poly(x, 2), data, family = "gamma"),
    quick_fit(log(p) ~ x, data),
    quick_fit(list(s ~ x, p ~ x), data, family = c("categorical", "lognormal")),
    quick_fit(cbind(y, z) ~ x, data, family = "mvnormal", ar = 1)
  )
  set.seed(5)
  for (fit in fits) {
    info <- fit$responses[[1]]$name
    drawn <- simulate(fit, nsim = 5)
    apply(cbind(residuals(fit, data = drawn, id = "id")), 2, expect_standard_normal, info)
    expect_stream(fit, data[1:20, ], info)
    expect_equal(NROW(fitted(fit)), 300)
    forecast <- hmm_forecast(fit, newdata = cbind(data[1:2, ], size = 9))
    expect_true(all(is.finite(unlist(forecast$response))), info = info)
    expect_match(printed(fit), "coefficients of")
  }
})
