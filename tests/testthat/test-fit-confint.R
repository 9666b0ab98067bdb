test_that("one normal state has the textbook errors and intervals", {
  y <- chain_data(200)$y
  fit <- hmm_fit(y, 1)
  sd <- sqrt(mean((y - mean(y))^2))
  expect_equal(unname(fit_errors(fit)), c(0, 0, sd / sqrt(200), sd / sqrt(400)), tolerance = 1e-6)
  z <- qnorm(c(0.05, 0.95))
  expected <- rbind(mean(y) + z * sd / sqrt(200), sd * exp(z / sqrt(400)))
  dimnames(expected) <- list(c("mean[1]", "sd[1]"), c("5 %", "95 %"))
  expect_equal(confint(fit, c("mean", "sd"), 0.9), expected, tolerance = 1e-6)
  expect_identical(confint(fit, 3), confint(fit, "mean[1]"))
  expect_fit_error(confint(fit, 9), "`parm`")
  expect_fit_error(confint(fit, level = 95), "`level`")
})

test_that("intervals stay in range where plain Wald intervals would not", {
  fit <- hmm_fit(as.vector(discoveries), 2, family = "poisson", initial = "stationary")
  expect_lt(min(coef(fit) - 1.96 * fit_errors(fit)), 0)
  bounds <- confint(fit, "transition")
  expect_true(all(bounds > 0 & bounds < 1))
})

test_that("an estimate on the boundary is named, and spoils no other", {
  y <- chain_data()$y
  fit <- hmm_fit(y, 2)
  expect_message(covariance <- vcov(fit), "boundary.*initial\\[1\\]", class = "hmmkit_message")
  expect_true(all(is.na(covariance[1:2, ])))
  held <- vcov(hmm_fit(fit, initial = c(1, 0)))
  expect_equal(covariance[-(1:2), -(1:2)], held[-(1:2), -(1:2)], tolerance = 1e-4)
  expect_silent(confint(fit, "mean"))
})

test_that("what the data do not determine has no standard error", {
  fit <- suppressWarnings(hmm_fit(hmm_model(two_state_moves, emit_normal(c(0, 1000))), -1:4))
  expect_identical(is.na(unname(fit_errors(fit)[c("mean[1]", "mean[2]")])), c(FALSE, TRUE))
})
