test_that("a summary has the errors, tests, dwell times and notes", {
  fit <- hmm_fit(y ~ x, chain_data(), 2, tied = "x", fixed = c("sd[1]" = 1))
  result <- summary(fit)
  expect_equal(result$coefficients[, "Std. Error"], fit_errors(fit))
  expect_equal(result$coefficients[, 3:4], suppressMessages(confint(fit)))
  expect_equal(result$states$dwell, unname(1 / (1 - diag(fit$transition))))
  text <- capture.output(result)
  rows <- sub(" .*", "", text[grep("^(transition|mean)", text)])
  expect_identical(rows[c(2, 6)], c("transition[1,2]", "mean[1]:x"))
  for (line in c(
    "^sd.1. +1.000 +fixed",
    "^initial... +<1e-5",
    "^Tied: mean",
    "^On the boundary",
    "Pr\\(>",
    "^AIC"
  )) {
    expect_match(text, line, all = FALSE)
  }
  expect_identical(colnames(summary(fit, se = FALSE)$coefficients), "Estimate")
})

test_that("a model that was not fitted has a summary too", {
  expect_equal(summary(normal_start())$states$dwell, c(10, 5))
  expect_output(print(summary(normal_start())), "mean.2. +3.000")
})

test_that("means are shown where no parameter is the mean", {
  model <- hmm_model(two_state_moves, list(a = emit_poisson(1:2), b = emit_gamma(c(2, 9), c(4, 3))))
  expect_equal(summary(model)$states[-(1:2)], data.frame(b.mean = c(0.5, 3)))
})
