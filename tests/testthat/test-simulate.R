test_that("the chain and the symbols have their probabilities", {
  model <- hmm_model(two_state_moves, model_c()$emission, c(0.2, 0.8))
  drawn <- simulate(model, nsim = 20000, n = 2, seed = 1)
  first <- drawn$state[c(TRUE, FALSE)]
  # Four standard errors of the least certain share.
  expect_near(prop.table(table(first)), model$initial, 0.012)
  expect_near(prop.table(table(first, drawn$state[c(FALSE, TRUE)]), 1), two_state_moves, 0.02)
  expect_near(prop.table(table(drawn$state, drawn$y), 1), model$emission$prob, 0.02)
  expect_standard_normal(withr::with_seed(1, residuals(model, data = drawn, id = "id")))
})

test_that("the result is a data frame that the model can read", {
  drawn <- simulate(model_c(), nsim = 2, n = c(1, 3))
  expect_named(drawn, c("id", "state", "y"))
  expect_equal(drawn$id, c(1, 2, 2, 2, 3, 4, 4, 4))
  expect_equal(hmm_loglik(model_c(), drawn, "id"), hmm_loglik(model_c(), drawn$y, drawn$id))
  clashing <- hmm_model(two_state_moves, list(state = model_c()$emission))
  drawn <- simulate(clashing, n = 5)
  expect_named(drawn, c("id", "state.1", "state"))
  expect_equal(levels(drawn$state), c("a", "b"))
})

test_that("a seed fixes the draw, and leaves the session's generator alone", {
  set.seed(2)
  before <- .Random.seed
  drawn <- simulate(model_g(), n = 5, seed = 7)
  expect_identical(.Random.seed, before)
  expect_identical(withr::with_seed(7, simulate(model_g(), n = 5)), drawn)
  expect_false(identical(simulate(model_g(), n = 5), simulate(model_g(), n = 5)))
})

test_that("the size must be given, and must fit", {
  expect_refusal(simulate(model_g()), "argument", "`n` is missing")
  expect_refusal(simulate(model_g(), n = 2, id = 1:2), "argument", "leave out `n`")
  expect_refusal(simulate(model_g(), nsim = 1e6, n = 1e6), "memory", "24 TB")
})

test_that("varying trials can be given as a column `size`", {
  fit <- hmm_fit(cbind(s, f) ~ 1, data.frame(s = 1:6, f = c(4, 1)), 1, family = "binomial")
  drawn <- simulate(fit, data = data.frame(size = c(5, 60)))
  expect_equal(drawn$s + drawn$f, c(5, 60))
})
