test_that("states come out by increasing mean from every seed, with their covariates", {
  data <- chain_data()
  fits <- lapply(1:6, function(seed) {
    set.seed(seed)
    hmm_fit(y ~ x, data, 2, id = "id", transition = ~x, initial = ~x, n_starts = 3)
  })
  for (fit in fits) {
    expect_false(is.unsorted(fit$emission$coefficients[, 1]))
    expect_equal(coef(fit), coef(fits[[1]]), tolerance = 1e-4)
    expect_equal(hmm_loglik(fit), fit$loglik)
    expect_equal(fit$occupancy, colSums(hmm_smooth(fit)), tolerance = 1e-6)
  }
})

test_that("states that a constraint tells apart stay where they are", {
  fit <- hmm_fit(chain_data()$y, 2, fixed = c("mean[1]" = 4))
  expect_lt(fit$emission$mean[[2]], 1)
})
