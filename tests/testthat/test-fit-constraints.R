data <- chain_data()

test_that("constrained fits are the constrained maxima of the oracle", {
  y <- data$y[1:100]
  fit <- hmm_fit(
    normal_start(),
    y,
    initial = c(0.3, 0.7),
    fixed = c("mean[1]" = 0.2),
    tied = list("sd", c("transition[1,2]", "transition[2,1]"))
  )
  minus_loglik <- function(p) {
    moves <- matrix(plogis(c(-1, 1, 1, -1) * p[1]), 2)
    -oracle_loglik(c(0.3, 0.7), moves, normal_logs(y, c(0.2, p[2]), rep(exp(p[3]), 2)))
  }
  best <- optim(c(-2, 4, 0), minus_loglik, method = "BFGS", control = list(reltol = 1e-12))
  expect_equal(fit$loglik, -best$value, tolerance = 1e-8)
  expect_identical(unname(coef(fit)[c("initial[1]", "mean[1]")]), c(0.3, 0.2))
  expect_identical(fit_df(fit), 3L)
})

test_that("each kind of constraint holds at a maximum, with the right df", {
  holds <- function(formula, df, same = NULL, ...) {
    for (method in c("auto", "em")) {
      fit <- hmm_fit(formula, data, 2, id = "id", method = method, max_iter = 1e4, ...)
      expect_identical(fit_df(fit), df)
      expect_maximum(fit)
      if (!is.null(same)) expect_equal(coef(fit)[[same[1]]], coef(fit)[[same[2]]])
    }
    fit
  }
  holds(y ~ 1, 6L, c("sd[1]", "sd[2]"), tied = "sd")
  holds(y ~ 1, 6L, c("transition[1,2]", "transition[2,2]"), tied = "transition")
  holds(y ~ x, 8L, c("mean[1]:x", "mean[2]:x"), tied = "x")
  holds(y ~ x, 8L, c("mean[1]:(Intercept)", "mean[2]:(Intercept)"), tied = "(Intercept)")
  holds(y ~ x + z, 10L, c("mean[1]:x", "mean[2]:z"), tied = c("mean[1]:x", "mean[2]:z"))
  holds(cbind(y, x) ~ 1, 10L, c("sigma[1,x,y]", "sigma[2,x,y]"), tied = "sigma")
  fit <- holds(y ~ z, 7L, fixed = c("mean[1]:(Intercept)" = 0.1, "mean[2]:z" = 1e-5))
  expect_identical(unname(coef(fit)[c("mean[1]:(Intercept)", "mean[2]:z")]), c(0.1, 1e-5))
  fit <- holds(y ~ 1, 5L, fixed = c("sd[1]" = 1.2), tied = "sd")
  expect_identical(unname(fit$emission$sd), c(1.2, 1.2))
})

test_that("ties and fixed values within a row share out the rest", {
  y <- rep(c("a", "b", "c", "d"), c(1, 3, 6, 10))
  prob <- function(...) c(hmm_fit(y, 1, ...)$emission$prob)
  expect_equal(prob(tied = c("prob[1,a]", "prob[1,b]")), c(0.1, 0.1, 0.3, 0.5))
  expect_equal(prob(fixed = c("prob[1,d]" = 0.2)), c(0.08, 0.24, 0.48, 0.2))
})

test_that("a move fixed at zero is impossible under covariates too", {
  fit <- hmm_fit(y ~ 1, data, 2, id = "id", transition = ~x, fixed = c("transition[2,1]" = 0))
  expect_identical(fit$transition[2, 1], 0)
  expect_identical(fit_df(fit), 7L)
  expect_maximum(fit)
})

test_that("constraints that cannot hold are errors", {
  refused <- function(pattern, ...) expect_fit_error(hmm_fit(y ~ 1, data, 2, ...), pattern)
  refused("no start", fixed = "sd")
  refused("Did you mean \"sd\"", tied = "sdd")
  refused("out of its range", fixed = c(sd = 0))
  refused("out of its range", fixed = c("initial[1]" = 2))
  refused("3 values", fixed = list(sd = 1:3))
  refused("sum to 1.2", fixed = c("transition[1,1]" = 0.6, "transition[1,2]" = 0.6))
  refused("nothing to tie", tied = "sd[1]")
  refused("different kinds", tied = c("sd[1]", "mean[1]"))
  refused("different values", tied = "sd", fixed = list(sd = 1:2))
})

test_that("a term selects all the columns that it expands to", {
  data <- chain_data(200)
  fit <- hmm_fit(y ~ g + poly(x, 2), data, n_states = 2, tied = "g", fixed = c("poly(x, 2)" = 0))
  estimates <- coef(fit)
  expect_equal(
    unname(estimates[c("mean[1]:gb", "mean[1]:gc")]),
    unname(estimates[c("mean[2]:gb", "mean[2]:gc")])
  )
  expect_identical(unname(estimates[grep("poly", names(estimates))]), double(4))
})

test_that("a tie or a pseudocount that can have no effect says so", {
  fit <- hmm_fit(y ~ 1, chain_data(200), n_states = 2, transition = ~x)
  expect_refusal(update(fit, tied = "x"), "argument", "ties nothing", "transition[2,1]:x")
  expect_warning(update(fit, pseudocount = 1), "no effect", class = "hmmkit_warning")
})

test_that("a large emission matrix gets Baum-Welch's update around a fixed entry", {
  set.seed(1)
  for (n in 2:3) {
    model <- hmm_model(
      prop.table(diag(n) + 1, 1),
      emit_categorical(prop.table(matrix(runif(n * 700), n), 1))
    )
    y <- c(1:700, sample(700, 900, replace = TRUE))
    counts <- t(rowsum(hmm_smooth(model, y), y))
    step <- function(...) hmm_fit(model, y, method = "em", max_iter = 1, ...)$emission$prob
    expect_near(step(), prop.table(counts, 1), 1e-14)
    counts[2, 300] <- 0
    expected <- prop.table(counts, 1)
    expected[2, ] <- expected[2, ] * (1 - model$emission$prob[2, 300])
    expected[2, 300] <- model$emission$prob[2, 300]
    expect_near(step(fixed = "prob[2,300]"), expected, 1e-14)
  }
})
