test_that("parameters are named by response, state and term", {
  fit <- hmm_fit(list(y ~ x, g ~ 1), chain_data(200), 2)
  estimates <- coef(fit)
  expect_identical(estimates[["transition[1,2]"]], fit$transition[1, 2])
  expect_identical(estimates[["y.sd[1]"]], fit$emission$y$sd[[1]])
  expect_identical(estimates[["y.mean[2]:x"]], fit$emission$y$coefficients[2, "x"])
  expect_identical(estimates[["g.prob[2,c]"]], fit$emission$g$prob[2, "c"])
})

test_that("the criteria count free parameters, and rows with any response", {
  data <- chain_data(200)
  data$y[1:10] <- NA
  data$g[8:20] <- NA
  fit <- hmm_fit(list(y ~ 1, g ~ 1), data, 2)
  expect_equal(nobs(fit), 197)
  expect_equal(c(AIC(fit), BIC(fit)), -2 * fit$loglik + 11 * c(2, log(197)))
  expect_output(print(fit), "on 11 df; converged after \\d+ iterations; best of \\d+ starts")
})
