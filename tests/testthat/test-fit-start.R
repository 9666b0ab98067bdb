test_that("a start keeps its order and its structural zeros, also when it is a fit", {
  moves <- rbind(c(0.9, 0.1, 0), c(0, 0.9, 0.1), c(0, 0, 1))
  truth <- hmm_model(moves, emit_normal(c(6, 3, 0)), c(1, 0, 0))
  fit <- hmm_fit(truth, simulate(truth, 20, n = 30, seed = 1), id = "id")
  for (found in list(fit, hmm_fit(fit), hmm_fit(fit, simulate(truth, 9, n = 30, seed = 2)))) {
    expect_identical(which(found$transition == 0), which(moves == 0))
    expect_equal(found$emission$mean, c(6, 3, 0), tolerance = 0.1, ignore_attr = TRUE)
    expect_identical(fit_df(found), 8L)
  }
})

test_that("zeros that were only estimated can move", {
  first <- hmm_fit(factor(c("a", "b", "a"), c("a", "b", "c")), n_states = 1)
  expect_identical(first$emission$prob[, "c"], 0)
  expect_equal(c(hmm_fit(first, c("a", "c"))$emission$prob), c(0.5, 0, 0.5))

  data <- chain_data()
  hard <- hmm_fit(y ~ 1, data, 2, method = "viterbi")
  expect_identical(unname(hard$initial), c(1, 0))
  expect_equal(hmm_fit(hard, data[which.max(data$y):500, ])$initial[[2]], 1)
  wider <- hmm_fit(y ~ 1, data, start = hard, id = "id", initial = ~x)
  expect_equal(logLik(wider), logLik(hmm_fit(y ~ 1, data, 2, id = "id", initial = ~x)))
})

test_that("a fit as the start hands on its constraints and columns", {
  data <- transform(chain_data(), w = id %% 2 + 1)
  fit <- hmm_fit(y ~ 1, data, 2, id = "id", weights = "w", tied = "sd")
  expect_equal(logLik(hmm_fit(fit)), logLik(fit))
  expect_equal(logLik(hmm_fit(fit, data)), logLik(fit))
})

test_that("a fit from a start remembers which column was its response", {
  data <- chain_data()
  fit <- hmm_fit(normal_start(), data[c("x", "y")], transition = ~x)
  expect_equal(hmm_loglik(fit, data), fit$loglik)
})

test_that("arguments that disagree with the start are errors", {
  expect_fit_error(hmm_fit(normal_start(), 1:9, n_states = 3), "`n_states`")
  expect_fit_error(hmm_fit(normal_start(), 1:9, n_starts = 3), "`n_starts`")
  expect_fit_error(hmm_fit(normal_start(), 1:9, family = "poisson"), "the start has \"normal\"")
})

test_that("an estimate at the edge of its range comes back on other data", {
  set.seed(1)
  state <- rep(rep(1:2, 5), each = 30)
  counts <- rpois(300, c(2, 10)[state])
  cases <- list(
    list(hmm_family("poisson", zero_mass = TRUE), counts, counts * (runif(300) > 0.25)),
    list("poisson", rpois(300, c(0, 10)[state]), rpois(300, c(1, 10)[state])),
    list(
      hmm_family("binomial", size = 9),
      rbinom(300, 9, c(0.3, 1)[state]),
      rbinom(300, 9, c(0.3, 0.9)[state])
    )
  )
  for (case in cases) {
    warm <- hmm_fit(hmm_fit(case[[2]], n_states = 2, family = case[[1]]), case[[3]])
    expect_near(warm$loglik, hmm_fit(case[[3]], n_states = 2, family = case[[1]])$loglik, 1e-4)
  }
})
