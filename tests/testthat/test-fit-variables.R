test_that("formulas find vectors outside the data, and then follow new data", {
  data <- chain_data(200)
  expected <- hmm_fit(y ~ x, data, 1)
  x <- data$x
  fits <- list(
    with(data, hmm_fit(y ~ x, n_states = 1)),
    hmm_fit(y ~ x, data["y"], 1),
    hmm_fit(data$y ~ data$x, n_states = 1),
    hmm_fit(data$y ~ data$x, data, 1)
  )
  for (fit in fits) {
    expect_equal(coef(fit), coef(expected))
    expect_equal(hmm_loglik(fit, chain_data(200, 2)), hmm_loglik(expected, chain_data(200, 2)))
  }
  other <- data.frame(x = data$z)
  expect_equal(hmm_fit(y ~ x + other$x, data, 1)$loglik, c(logLik(lm(y ~ x + z, data))))
  expect_fit_error(hmm_fit(data$nothing ~ 1, n_states = 1), "is NULL")
})
