test_that("the bootstrap agrees with the information, and follows the seed", {
  data <- transform(chain_data(), y = replace(y, 101:300, NA))
  fit <- hmm_fit(y ~ x, data, 2, initial = "stationary", tied = "sd")
  set.seed(1)
  ratios <- sqrt(diag(vcov(fit, method = "bootstrap", n_boot = 150))) / fit_errors(fit)
  # A standard deviation from 150 draws is itself uncertain by 6%.
  expect_lt(max(abs(log(ratios))), 0.25)
  seeded <- function() {
    set.seed(2)
    confint(fit, method = "bootstrap", n_boot = 20)
  }
  bounds <- seeded()
  expect_identical(seeded(), bounds)
  expect_true(all(bounds[, 1] < coef(fit) & coef(fit) < bounds[, 2]))
})

test_that("an interval for an angle near pi does not go round the circle", {
  angles <- simulate(hmm_model(matrix(1), emit_vonmises(pi, 2)), n = 200, seed = 1)$y
  set.seed(1)
  bounds <- confint(
    hmm_fit(angles, 1, family = "vonmises"),
    "mu",
    method = "bootstrap",
    n_boot = 50
  )
  expect_lt(diff(c(bounds)), 0.5)
})
