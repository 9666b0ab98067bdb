one_state <- function(emission) {
  hmm_model(matrix(1), emission)
}

test_that("von Mises residuals stay accurate far out in both tails", {
  for (case in list(c(20, 2.5), c(50, 2), c(50, -2), c(300, 0.4), c(2e4, -0.06))) {
    kappa <- case[1]
    height <- function(x) exp(kappa * (cos(x) - cos(case[2])))
    ends <- abs(case[2]) + c(0, min(pi - abs(case[2]), 3 / sqrt(kappa)))
    log_tail <- log(integrate(height, ends[1], ends[2], rel.tol = 1e-10)$value) +
      kappa * (cos(case[2]) - 1) -
      log(2 * pi * besselI(kappa, 0, expon.scaled = TRUE))
    found <- residuals(one_state(emit_vonmises(0, kappa)), data = case[2])
    expect_near(found, -sign(case[2]) * qnorm(log_tail, log.p = TRUE), 1e-5)
  }
})

test_that("a t and a negative binomial reach their limits at any size", {
  for (size in 10^c(7, 9, 12, 15, 20, 100)) {
    y <- c(-6, -0.01, 0.5, 3)
    expect_near(residuals(one_state(emit_t(size)), data = y), qnorm(pt(y, size)), 1e-5)
    bounds <- hmm_forecast(one_state(emit_negbinomial(size, mu = 5)), 1)$response
    expect_equal(c(bounds$lower, bounds$upper), qpois(c(0.025, 0.975), 5))
  }
})

test_that("a log-density beyond the range of numbers is -Inf, and one within it is finite", {
  expect_identical(hmm_loglik(one_state(emit_weibull(100, 1)), 1e5), -Inf)
  counts <- data.frame(y = c(1, 2, 5, 9, 20), x = 1:5)
  fit <- hmm_fit(y ~ x, counts, n_states = 1, family = "poisson")
  expect_identical(hmm_loglik(fit, data.frame(y = 1, x = 1e4)), -Inf)
  expect_equal(hmm_loglik(one_state(emit_poisson(1e-308)), 5), 5 * log(1e-308) - log(120))
  expect_equal(hmm_loglik(one_state(emit_binomial(5, 1e-308)), 5), 5 * log(1e-308))
})

test_that("draws at extreme parameters stay in their support and keep their law", {
  draw <- function(emission) simulate(one_state(emission), seed = 1, n = 4000)$y
  shares <- draw(emit_beta(0.001, 0.003))
  for (edge in c(1e-100, 0.4, 0.6)) {
    expect_near(mean(shares < edge), pbeta(edge, 0.001, 0.003), 0.03)
  }
  for (emission in list(emit_lognormal(0, 400), emit_weibull(0.001), emit_gamma(0.001, 1e100))) {
    y <- draw(emission)
    expect_true(all(y > 0 & y < Inf))
  }
})
