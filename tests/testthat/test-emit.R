cases <- family_cases()

for (name in names(cases)) {
  case <- cases[[name]]
  model <- hmm_model(two_state_moves, case$emission)
  drawn <- simulate(model, n = 4000, seed = 1)
  y <- replace(drawn$y[1:80], c(1, 20:24, 80), NA)

  test_that(paste(name, "has R's density far into the tails"), {
    values <- c(case$extremes, drawn$y[1:20])
    expect_near(package_logs(case$emission, values), case$logs(values), 1e-11, relative = TRUE)
  })

  test_that(paste(name, "is decoded as by the oracle, whole or in a stream"), {
    expect_oracle(model, y, case$logs(y))
    expect_stream(model, y[1:30])
  })

  test_that(paste(name, "is drawn from its law"), {
    for (state in 1:2) {
      own <- drawn$y[drawn$state == state]
      at <- quantile(own, c(0.1, 0.5, 0.9), type = 1)
      # Four standard errors of a share, and of the mean.
      expect_near(ecdf(own)(at), case$cdf(at)[, state], 2 / sqrt(length(own)))
      if (!is.null(case$mean)) {
        expect_near(mean(own), case$mean[state], 4 * sd(own) / sqrt(length(own)))
      }
    }
  })

  test_that(paste(name, "has standard normal residuals, from R's distribution function"), {
    set.seed(2)
    states <- oracle_states(model$initial, model$transition, case$logs(y))
    seen <- !is.na(y)
    for (type in c("forecast", "conditional")) {
      expect_standard_normal(residuals(model, type, drawn$y))
      weights <- states[[if (type == "forecast") "predicted" else "left_out"]][seen, ]
      upper <- rowSums(weights * case$cdf(y[seen]))
      lower <- rowSums(weights * case$cdf(y[seen] - (case$discrete | y[seen] == 0)))
      p <- pnorm(residuals(model, type, y))
      expect_identical(!is.na(p), seen)
      expect_near(p[seen], pmin(pmax(p[seen], lower), upper), 1e-8)
    }
  })

  test_that(paste(name, "is forecast and fitted as a mixture of R's laws"), {
    set.seed(3)
    states <- oracle_states(model$initial, model$transition, case$logs(c(y, NA, NA)))
    ahead <- states$filtered[81:82, ]
    forecast <- hmm_forecast(model, y, h = 2, level = 0.9)
    expect_near(forecast$states, ahead, 1e-10)
    if (!is.null(case$mean)) {
      expect_near(forecast$response$mean, ahead %*% case$mean, 1e-9)
      expect_near(fitted(model, y), states$smoothed[1:80, ] %*% case$mean, 1e-9)
    }
    bounds <- c(forecast$response$lower, forecast$response$upper)
    cdf <- function(x) rowSums(rbind(ahead, ahead) * case$cdf(x))
    # An angle is counted from the direction opposite its mean.
    origin <- rep(forecast$response$mean, 2) + pi
    around <- function(x) (cdf(wrap_angle(x)) - cdf(wrap_angle(origin))) %% 1
    below <- if (name == "vonmises") around else cdf
    wanted <- rep(c(0.05, 0.95), each = 2)
    reached <- pmin(pmax(wanted, below(bounds - (case$discrete | bounds == 0))), below(bounds))
    # A custom family's quantiles come from 20,000 draws in each state.
    expect_near(reached, wanted, if (name == "custom") 0.006 else 1e-8)
  })
}

test_that("densities agree with R's for extreme parameters", {
  agree <- function(case, values = case$extremes) {
    logs <- package_logs(case$emission, values)
    expect_near(logs, case$logs(values), 1e-10, relative = TRUE, info = case$emission$family)
  }
  extreme <- function(emit, stem, values, ...) agree(r_case(emit, stem, list(...), NULL, values))
  extreme(
    emit_normal,
    "norm",
    c(0, 1e-99, 1e9, 1e9 + 0.001),
    mean = c(0, 1e9),
    sd = c(1e-100, 0.001)
  )
  extreme(emit_poisson, "pois", c(far_counts, 1e9 + 0:1), lambda = c(1e-200, 1e9))
  extreme(emit_poisson, "pois", c(0, 1, 700, 1e15 + 1e7), lambda = c(0, 1e15))
  extreme(
    emit_binomial,
    "binom",
    c(0, 1, 5e8, 1e9 - 1, 1e9),
    size = c(1e9, 1e9),
    prob = c(1e-12, 0.5)
  )
  extreme(emit_binomial, "binom", 0:3, size = c(3, 3), prob = c(0, 1))
  extreme(emit_negbinomial, "nbinom", far_counts[1:9], size = c(1e-8, 1e6), mu = c(1e6, 1e4))
  extreme(emit_negbinomial, "nbinom", 0:30, size = c(3, 0.5), prob = c(1, 0.01))
  extreme(emit_gamma, "gamma", c(far_positives, 1.0001), shape = c(1e-6, 1e8), rate = c(1e-6, 1e8))
  extreme(emit_gamma, "gamma", far_positives, shape = c(1, 2), scale = c(1e10, 3))
  extreme(emit_lognormal, "lnorm", far_positives, meanlog = c(-600, 0), sdlog = c(100, 1e-6))
  extreme(emit_weibull, "weibull", c(0.1, 0.999, 1, 1.01), shape = c(0.001, 300), scale = c(1e9, 1))
  extreme(emit_beta, "beta", c(far_shares, 0.5001), shape1 = c(1e-5, 1e8), shape2 = c(0.01, 1e8))
  agree(t_case(df = c(0.01, 1e12), scale = c(1e-8, 1)))
  agree(von_mises_case(kappa = c(0, 5e4)))
})

test_that("counts have the same density whether or not they are tabled", {
  set.seed(4)
  for (lambda in list(c(2, 30), c(3000, 3100))) {
    y <- rpois(8000, lambda)
    model <- hmm_model(diag(2), emit_poisson(lambda), c(1, 0))
    for (counts in list(y, y[1:20], c(y, 1e7))) {
      expected <- sum(dpois(counts, lambda[1], log = TRUE))
      expect_near(hmm_loglik(model, counts), expected, 1e-11, relative = TRUE)
    }
  }
})

test_that("a binomial reads its trials from a column, or from successes and failures", {
  set.seed(5)
  model <- hmm_model(two_state_moves, emit_binomial("trials", c(0.2, 0.7)))
  data <- simulate(model, data = data.frame(trials = sample(0:40, 1000, TRUE)))[c("y", "trials")]
  expect_standard_normal(residuals(model, data = data))
  data <- data[1:40, ]
  data[7, ] <- NA
  logs <- sapply(c(0.2, 0.7), function(p) dbinom(data$y, data$trials, p, log = TRUE))
  expect_oracle(model, data, logs)
  expect_stream(model, data)
  forecast <- hmm_forecast(model, data, newdata = data.frame(trials = c(10, 100)))
  expect_near(forecast$response$mean, forecast$states %*% c(0.2, 0.7) * c(10, 100), 1e-10)
  for (trials in c(2, 3.5, -1, NA)) {
    expect_refusal(hmm_loglik(model, data.frame(y = 3, trials)), "data", "row 1", "trials")
  }
  expect_refusal(hmm_forecast(model, data, newdata = data.frame(trials = 2.5)), "data", "trials")

  ten <- hmm_model(two_state_moves, emit_binomial(10, c(0.2, 0.7)))
  expect_equal(hmm_loglik(ten, cbind(c(1, 8), c(9, 2))), hmm_loglik(ten, c(1, 8)))
  expect_refusal(hmm_loglik(ten, data.frame(day = 1:2, y = c(1, 8))), "data", "ambiguous")
  expect_refusal(hmm_loglik(ten, c(1, 11)), "data", "11 at position 2")
})

test_that("mixed responses multiply, each with its own missing values", {
  set.seed(6)
  parts <- c(
    lapply(cases[c("gamma", "poisson", "custom")], `[[`, "emission"),
    list(s = model_c()$emission)
  )
  model <- hmm_model(two_state_moves, parts)
  data <- simulate(model, n = 1000)
  expect_named(data, c("id", "state", "gamma", "poisson", "custom", "s"))
  apply(residuals(model, data = data), 2, expect_standard_normal)
  data <- data[1:40, 6:3]
  data[cbind(c(2, 2, 2, 2, 5, 9, 30), c(1:4, 1:3))] <- NA
  logs <- lapply(names(parts)[1:3], function(name) cases[[name]]$logs(data[[name]]))
  logs <- c(logs, list(symbol_logs(parts$s$prob, as.integer(data$s))))
  expect_oracle(model, data, Reduce(`+`, lapply(logs, oracle_logs)))
  expect_stream(model, data)
  expect_named(hmm_forecast(model, data)$response, names(parts))
  expect_equal(colnames(fitted(model, data)), c(names(parts)[1:3], "s.a", "s.b"))
  expect_refusal(hmm_loglik(model, data[-1]), "data", "no column `s`")
})

test_that("arguments become fields, recycled and matched by name", {
  emission <- emit_normal(c(low = 0, high = 3), c(high = 2, low = 1))
  expect_equal(emission$sd, c(low = 1, high = 2))
  expect_identical(emit_normal(1:3)$sd, c(1, 1, 1))
  expect_identical(
    emit_poisson(tapply(1:4, c("a", "a", "b", "b"), mean))$lambda,
    c(a = 1.5, b = 3.5)
  )
  expect_identical(emit_poisson(cbind(c(a = 1, b = 2)))$lambda, c(a = 1, b = 2))
})

test_that("wrong parameters are named", {
  expect_refusal(emit_normal(0:1, c(1, -1)), "model", "`sd`", "[2] is -1")
  expect_refusal(emit_normal(c(0, NA)), "model", "`mean`")
  expect_refusal(emit_normal(1:3, 1:2), "model", "`mean` has 3", "`sd` has 2")
  expect_refusal(emit_normal(diag(2)), "argument", "a value for each state")
  expect_refusal(emit_beta(1), "argument", "`shape2` is missing")
  expect_refusal(emit_poisson(1, zero_mass = 2), "model", "`zero_mass`")
  expect_refusal(emit_gamma(1, rate = 1, scale = 1), "argument", "exactly one")
  expect_refusal(emit_negbinomial(1), "argument", "exactly one")
  expect_refusal(emit_poisson(lamda = 1), "argument", "Did you mean `lambda`?")
  expect_refusal(emit_categorical(cbind(a = 0.5, a = 0.5)), "model", "distinct")
})
