test_that("a forecast of symbols gives their probabilities", {
  forecast <- hmm_forecast(model_c(), "a", h = 2)
  first <- c(0.875, 0.125) %*% two_state_moves
  states <- rbind(first, first %*% two_state_moves)
  expect_near(forecast$states, states, 1e-14)
  expect_equal(forecast$response, data.frame(step = 1:2, states %*% model_c()$emission$prob))
  expect_match(printed(forecast), "step      1      2\n   1 0.8125 0.1875", fixed = TRUE)
})

test_that("a settled state has R's quantiles, at each level", {
  model <- hmm_model(diag(2), emit_poisson(c(1e6, 1)), c(1, 0))
  response <- hmm_forecast(model, NA, level = c(0.95, 0.5))$response
  expect_named(response, c("step", "mean", "lower", "upper", "lower_50", "upper_50"))
  expect_near(response[-1], c(1e6, qpois(c(0.025, 0.975, 0.25, 0.75), 1e6)), 0)
})

test_that("the forecast of an angle is its mean direction", {
  model <- hmm_model(matrix(0.5, 2, 2), emit_vonmises(c(3, -2.8), 4))
  expect_near(hmm_forecast(model, 0)$response$mean, 0.1 - pi, 1e-12)
})

test_that("each sequence is forecast from its own end", {
  forecast <- hmm_forecast(model_g(), c(0, 3, 1, 4), id = c("q", "p", "q", "p"), h = 3)
  alone <- hmm_forecast(model_g(), c(3, 4), h = 3)
  expect_equal(forecast$states$p, alone$states)
  expect_equal(forecast$response$id, rep(c("q", "p"), each = 3))
  expect_near(forecast$response[4:6, -1], alone$response, 1e-12)
  expect_match(printed(hmm_forecast(model_g(), as.list(1:5))), "2 more sequences")
})

test_that("the horizon and the level are checked", {
  expect_refusal(hmm_forecast(model_g(), 1, h = 0), "argument", "`h`")
  expect_refusal(hmm_forecast(model_g(), 1, level = 95), "argument", "`level`")
  expect_refusal(hmm_forecast(model_g(), as.list(1:5000), h = 1e6), "memory", "GB")
})

test_that("the interval of an angle is an arc about its mean, wherever that is", {
  bounds <- function(mu) {
    unlist(hmm_forecast(hmm_model(two_state_moves, emit_vonmises(mu, 20)), NA)$response[-1])
  }
  for (turn in c(3.05, -3.1)) {
    expect_near(bounds(c(0, 0.1) + turn), bounds(c(0, 0.1)) + turn, 1e-9)
  }
})
