test_that("log-densities give what the family that made them gives", {
  y <- replace(simulate(model_g(), n = 30, seed = 1)$y, c(4, 9), c(NA, 200))
  logs <- logs_g(y)
  logs[12, 1] <- -Inf
  model <- hmm_model(two_state_moves, emit_log_density())
  expect_oracle(model, logs, logs)
  expect_stream(model, logs)
  expect_identical(hmm_loglik(model, as.data.frame(logs)), hmm_loglik(model, logs))
  expect_null(hmm_forecast(model, logs)$response)
  expect_named(simulate(model, n = 2), c("id", "state"))
  expect_refusal(residuals(model, data = logs), "model", "Log-densities alone")
})

test_that("log-densities are matched to states by name, and checked", {
  model <- hmm_model(rbind(a = c(0.9, 0.1), b = c(0.2, 0.8)), emit_log_density())
  expect_equal(hmm_filter(model, cbind(b = 0, a = -Inf)), cbind(a = 0, b = 1))
  expect_refusal(hmm_loglik(model, cbind(0, c(0, NA))), "data", "row 2")
  expect_refusal(hmm_loglik(model, cbind(0, Inf)), "data", "Inf")
  expect_refusal(hmm_loglik(model, 1:3), "data", "2 columns")
})

test_that("a discrete custom family has randomised residuals", {
  set.seed(2)
  geometric <- emit_custom(
    list(prob = c(0.6, 0.1)),
    log_density = function(y, par) dgeom(y, par$prob, log = TRUE),
    draw = function(n, par) rgeom(n, par$prob),
    cdf = function(y, par) pgeom(y, par$prob),
    discrete = TRUE
  )
  model <- hmm_model(two_state_moves, geometric)
  expect_standard_normal(residuals(model, data = simulate(model, n = 3000)))
})

test_that("a custom function that fails or is absent is named", {
  using <- function(f) hmm_model(two_state_moves, emit_custom(list(rate = 1:2), f))
  expect_refusal(hmm_loglik(using(function(y, par) stop("50% {x}")), 1), "model", "50% {x}")
  expect_refusal(hmm_loglik(using(function(y, par) 0), 1:3), "model", "3 numbers")
  expect_refusal(hmm_loglik(using(function(y, par) y * NaN), 1), "model", "NaN")
  expect_refusal(simulate(using(function(y, par) -y), n = 2), "model", "`draw`")
})
