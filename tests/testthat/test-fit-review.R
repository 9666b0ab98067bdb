expect_fit_warning <- function(call, pattern) {
  expect_warning(fit <- call, pattern, class = "hmmkit_warning")
  fit
}

test_that("a state with no weight keeps its values", {
  start <- hmm_model(two_state_moves, emit_normal(c(0, 1000)))
  fit <- expect_fit_warning(hmm_fit(start, -1:4), "No observation is in state \"2\"")
  expect_equal(unname(c(fit$emission$mean, fit$emission$sd^2)), c(1.5, 1000, 35 / 12, 1))
})

test_that("a collapsed variance stops at a floor that follows the data's scale", {
  y <- c(0, 0, 0, 0, 4.1, 5.3, 4.8, 6)
  sds <- lapply(c(1, 1e-6), function(unit) {
    expect_fit_warning(hmm_fit(y * unit, 2), "collapsed")$emission$sd / unit
  })
  expect_gt(min(sds[[1]]), 0)
  expect_equal(log(sds[[1]]), log(sds[[2]]), tolerance = 1e-5)
})

test_that("identical states in a start are pointed out", {
  data <- chain_data(100)
  even <- matrix(0.5, 2, 2)
  expect_fit_warning(hmm_fit(hmm_model(even, emit_normal(c(1, 1))), data$y), "cannot separate")
  pair <- function(mean) {
    hmm_model(even, emit_mvnormal(cbind(mean, 0, deparse.level = 0), list(diag(2), diag(2))))
  }
  expect_fit_warning(hmm_fit(pair(c(1, 1)), data[1:2]), "cannot separate")
  expect_silent(hmm_fit(pair(c(1, 2)), data[1:2]))
})

test_that("perfect separation names the column, in each part of the model", {
  data <- transform(chain_data(200), dose = state + runif(200, 0, 0.5), k = rpois(200, 3))
  expect_fit_warning(hmm_fit(x > 0 ~ x, data, 1, family = "binomial"), "separated by `x`")
  expect_fit_warning(hmm_fit(y ~ 1, data, 2, transition = ~dose), "separated by `dose`")
  expect_fit_warning(
    hmm_fit(y ~ 1, data, id = "id", initial = ~dose, known_states = "state"),
    "`dose`"
  )
  rare <- data.frame(k = c(0, rep(1:5, 400)), closed = c(1, double(2000)))
  expect_fit_warning(hmm_fit(k ~ closed, rare, 1, family = "poisson"), "`closed`")
  steep <- transform(data, hit = runif(200) < plogis(5 * x))
  expect_silent(hmm_fit(hit ~ x, steep, 1, family = "binomial"))
})

test_that("small weights do not make a narrow state look collapsed", {
  set.seed(1)
  y <- list(rnorm(100, 0, 0.1), rnorm(100, 3, 5))
  expect_silent(light <- hmm_fit(y, n_states = 2, weights = c(0.01, 0.01)))
  expect_equal(light$emission, hmm_fit(y, n_states = 2)$emission, tolerance = 1e-4)
})
