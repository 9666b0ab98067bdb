test_that("the stationary distribution is left as it is by a step", {
  set.seed(1)
  for (n in c(1, 2, 7, 40)) {
    transition <- random_rows(n, n)
    law <- hmm_stationary(hmm_model(transition, emit_log_density()))
    expect_near(c(law %*% transition, sum(law)), c(law, 1), 1e-14)
  }
})

test_that("periodic, absorbing and very sticky chains have theirs", {
  of <- function(...) hmm_stationary(hmm_model(rbind(...), emit_log_density()))
  expect_near(of(0:1, 1:0), c(0.5, 0.5), 1e-15)
  expect_near(of(c(0.5, 0.5), 0:1), 0:1, 1e-15)
  expect_near(of(c(1, 1e-250), c(3e-250, 1)), c(0.75, 0.25), 1e-15)
  expect_refusal(of(1:0, 0:1), "model", "no unique stationary")
})

test_that("a model can start from it", {
  model <- hmm_model(two_state_moves, model_g()$emission, "stationary")
  expect_near(model$initial, c(2, 1) / 3, 1e-15)
  y <- 3 * sin(1:20)
  expect_oracle(model, y, logs_g(y))
  expect_stream(model, y)
})
