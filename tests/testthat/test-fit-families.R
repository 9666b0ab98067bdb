fitting_cases <- function() {
  case <- function(emission, family = emission$family) list(emission = emission, family = family)
  inflated <- function(name, ...) hmm_family(name, zero_mass = TRUE, ...)
  means <- rbind(c(a = 0, b = 1), c(3, -2))
  sigma <- list(matrix(c(1, 0.5, 0.5, 1), 2), matrix(c(2, -0.6, -0.6, 1), 2))
  weight <- rbind(c(0.4, 0.6), c(0.7, 0.3))
  exponential <- function(mean) {
    emit_custom(
      list(mean = mean),
      function(y, par) dexp(y, 1 / par$mean, log = TRUE),
      fit = function(y, weights, par) list(mean = weighted.mean(y, weights)),
      draw = function(n, par) rexp(n, 1 / par$mean)
    )
  }
  list(
    categorical = case(emit_categorical(rbind(c(a = 0.7, b = 0.2, c = 0.1), c(0.1, 0.2, 0.7)))),
    normal = case(emit_normal(c(0, 3), c(1, 0.7))),
    poisson = case(emit_poisson(c(2, 9))),
    zero_poisson = case(emit_poisson(c(3, 12), c(0.3, 0.1)), inflated("poisson")),
    bernoulli = case(emit_binomial(1, c(0.15, 0.85))),
    binomial = case(emit_binomial(10, c(0.2, 0.7)), hmm_family("binomial", size = 10)),
    zero_binomial = case(
      emit_binomial(9, c(0.3, 0.8), c(0.3, 0.1)),
      inflated("binomial", size = 9)
    ),
    negbinomial = case(emit_negbinomial(c(3, 8), mu = c(3, 25))),
    zero_negbinomial = case(
      emit_negbinomial(c(5, 8), mu = c(6, 35), zero_mass = c(0.3, 0.1)),
      inflated("negbinomial")
    ),
    gamma = case(emit_gamma(c(2, 9), c(2, 1))),
    zero_gamma = case(emit_gamma(c(2, 9), c(2, 1), zero_mass = c(0.2, 0.1))),
    lognormal = case(emit_lognormal(c(0, 2), c(0.6, 0.4))),
    zero_lognormal = case(emit_lognormal(c(0, 2), c(0.6, 0.4), c(0.2, 0.1))),
    weibull = case(emit_weibull(c(1.5, 4), c(1, 6))),
    zero_weibull = case(emit_weibull(c(1.5, 4), c(1, 6), c(0.2, 0.1))),
    beta = case(emit_beta(c(2, 9), c(7, 3))),
    zero_beta = case(emit_beta(c(2, 9), c(7, 3), c(0.2, 0.1))),
    t = case(emit_t(c(3, 4), c(0, 6), c(1, 0.8))),
    vonmises = case(emit_vonmises(c(2.8, 0.2), c(3, 6))),
    mixture = case(emit_normal_mixture(weight, rbind(c(0, 3), c(8, 12)), matrix(0.6, 2, 2))),
    full = case(emit_mvnormal(means, sigma)),
    diagonal = case(
      emit_mvnormal(means, list(diag(2), diag(c(2, 0.5))), "diagonal"),
      hmm_family("mvnormal", covariance = "diagonal")
    ),
    tied = case(
      emit_mvnormal(means, sigma[c(1, 1)], "tied"),
      hmm_family("mvnormal", covariance = "tied")
    ),
    mvnormal_mixture = case(emit_mvnormal_mixture(
      weight,
      array(c(0, 10, 4, 15, 0, 5, 4, 0), c(2, 2, 2)),
      list(sigma, rev(sigma))
    )),
    custom = case(exponential(c(1, 8)), exponential(c(1, 1))),
    mixed = case(list(u = emit_normal(c(0, 2)), v = emit_poisson(c(6, 2))), c("normal", "poisson"))
  )
}

# Each column has its own missing values.
case_data <- function(model) {
  data <- simulate(model, n = 1200, seed = 1)[-(1:2)]
  set.seed(2)
  for (k in seq_along(data)) {
    data[sample(nrow(data), 60), k] <- NA
  }
  data
}

case_fit <- function(data, case, ...) {
  set.seed(3)
  quiet_fit(data, n_states = 2, family = case$family, initial = "stationary", ...)
}

cases <- fitting_cases()
for (name in names(cases)) {
  test_that(paste("a default fit is the maximum, and recovers the truth:", name), {
    truth <- hmm_model(two_state_moves, cases[[name]]$emission, "stationary")
    data <- case_data(truth)
    fit <- case_fit(data, cases[[name]], threads = 1)
    expect_true(fit$converged)
    expect_gt(fit$loglik, hmm_loglik(truth, data))
    expect_maximum(fit)
    expect_identical(coef(case_fit(data, cases[[name]], threads = 2)), coef(fit))

    # A mixture's components have no order of their own, so its start gives them one.
    from_truth <- hmm_fit(truth, data)
    expect_equal(from_truth$loglik, fit$loglik, tolerance = 1e-10)
    expect_equal(from_truth$transition, fit$transition, tolerance = 1e-4, ignore_attr = TRUE)
    expect_lt(max(abs(coef(from_truth) - coef(truth)) / fit_errors(from_truth)), 4)

    plain <- hmm_fit(truth, data, method = "em", max_iter = 15, tol = 0)
    expect_length(plain$trace, 16)
    expect_gt(min(diff(plain$trace)), -1e-10)
    expect_equal(plain$loglik, hmm_loglik(plain), tolerance = 1e-12)

    hard <- hmm_fit(truth, data, method = "viterbi", initial = "free")
    expect_equal(hard$loglik, hmm_loglik(hard), tolerance = 1e-12)
    expect_equal(max(hard$trace), attr(hmm_decode(hard), "log_prob"), tolerance = 1e-10)
  })
}

test_that("the covariance is the inverse curvature of the likelihood in every kind of family", {
  for (case in cases[c("categorical", "zero_negbinomial", "zero_gamma", "t", "tied", "custom")]) {
    truth <- hmm_model(two_state_moves, case$emission, "stationary")
    expect_exact_covariance(hmm_fit(truth, case_data(truth)))
  }
})

test_that("fits do not depend on units or offsets", {
  shiftable <- c("normal", "t", "mixture", "full", "diagonal", "tied")
  for (name in c(shiftable, "gamma", "zero_gamma", "lognormal", "weibull")) {
    data <- case_data(hmm_model(two_state_moves, cases[[name]]$emission))
    fit <- case_fit(data, cases[[name]])
    for (unit in c(1e-9, 1e9)) {
      scaled <- case_fit(data * unit, cases[[name]])
      jacobian <- sum(data != 0, na.rm = TRUE) * log(unit)
      expect_equal(scaled$loglik + jacobian, fit$loglik, tolerance = 1e-10)
      expect_equal(scaled$transition, fit$transition, tolerance = 1e-5)
      expect_equal(fit_errors(scaled)[1:4], fit_errors(fit)[1:4], tolerance = 1e-4)
    }
    if (name %in% shiftable) {
      # Adding 1e9 rounds each value by 1e-7.
      expect_equal(case_fit(data + 1e9, cases[[name]])$loglik, fit$loglik, tolerance = 1e-8)
    }
  }
})

test_that("log-densities fit the chain alone", {
  y <- chain_data()$y
  logs <- normal_logs(y, c(1, 3), c(1.5, 1.5))
  expected <- hmm_fit(normal_start(), y, fixed = c("mean", "sd"))
  given <- hmm_fit(hmm_model(two_state_moves, emit_log_density()), logs)
  automatic <- hmm_fit(logs, n_states = 2, family = emit_log_density())
  for (fit in list(given, automatic)) {
    expect_equal(fit$loglik, expected$loglik, tolerance = 1e-10)
    expect_identical(fit_df(fit), 3L)
  }
})

test_that("every way to write a binomial gives the same fit", {
  data <- chain_data()
  data$trials <- 6
  data$hits <- rbinom(500, 6, c(0.2, 0.7)[data$state])
  loglik <- function(formula, family) hmm_fit(formula, data, 2, family = family)$loglik
  expected <- loglik(hits ~ 1, hmm_family("binomial", size = 6))
  expect_equal(loglik(hits ~ 1, hmm_family("binomial", size = "trials")), expected)
  expect_equal(loglik(cbind(hits, trials - hits) ~ 1, "binomial"), expected)
  expect_equal(
    loglik(ifelse(hits > 2, "yes", "no") ~ 1, "binomial"),
    loglik(hits > 2 ~ 1, "binomial")
  )
  expect_fit_error(loglik(hits ~ 1, "binomial"), "number of trials")
})
