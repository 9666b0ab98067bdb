data <- chain_data(300)
fit <- function(formula = y ~ 1, ..., n_states = 2) hmm_fit(formula, data, n_states, ...)

test_that("one-state tests are those of glm()", {
  data$k <- rpois(300, exp(0.2 * data$x))
  formulas <- c(k ~ 1, k ~ x, k ~ poly(x, 3) + g)
  table <- do.call(anova, rev(lapply(formulas, hmm_fit, data, 1, family = "poisson")))
  expected <- do.call(anova, c(lapply(formulas, glm, poisson, data), test = "Chisq"))
  expect_equal(table$Df, expected$Df)
  expect_equal(table$`Pr(>Chi`, expected$`Pr(>Chi`, tolerance = 1e-6)
})

test_that("ties and covariates on transitions can be tested", {
  tied <- fit(tied = "sd")
  free <- fit()
  expect_silent(table <- anova(free, tied, fit(transition = ~x)))
  expect_identical(rownames(table), c("tied", "free", "Model 3"))
  expect_equal(table$Chisq[2], 2 * (free$loglik - tied$loglik))
})

test_that("an invalid test has no p-value, and says why", {
  invalid <- function(small, large, why) {
    expect_warning(table <- anova(small, large), why, class = "hmmkit_warning")
    expect_true(all(is.na(table$`Pr(>Chisq)`)))
    expect_output(print(table), why)
  }
  invalid(fit(n_states = 1), fit(), "numbers of states differ")
  invalid(fit(z ~ 1, n_states = 1), fit(y ~ x, n_states = 1), "same observations")
  invalid(fit(id = "id"), fit(y ~ x), "same observations")
  invalid(fit(y ~ z), fit(y ~ x + g), "not nested")
  invalid(fit(y ~ offset(z / 1e4)), fit(y ~ x), "not nested")
  invalid(fit(), fit(y ~ x, tied = "sd"), "not nested")
  invalid(fit(fixed = c("transition[2,1]" = 0), id = "id"), fit(id = "id"), "boundary")
  invalid(fit(initial = "stationary"), fit(), "boundary")
  invalid(fit(method = "viterbi"), fit(y ~ x), "do not maximise")
  expect_fit_error(anova(fit()), "two or more")
})
