data <- chain_data()
fit <- hmm_fit(y ~ x, data, 2, id = "id", transition = ~x, initial = ~x)
new <- data.frame(x = c(-1, 2))

# The estimate and bounds of one linear predictor at the rows of `new`.
linear_bounds <- function(name) {
  terms <- paste0(name, c(":(Intercept)", ":x"))
  x <- cbind(1, new$x)
  errors <- sqrt(diag(x %*% vcov(fit)[terms, terms] %*% t(x)))
  c(x %*% coef(fit)[terms]) + outer(errors, qnorm(c(0.5, 0.025, 0.975)))
}

bounds_of <- function(table) {
  unname(as.matrix(table[c("estimate", "lower", "upper")]))
}

test_that("intervals are those of the linear predictors", {
  moves <- subset(predict(fit, new, "transition"), from == 1 & to == 2)
  expect_equal(bounds_of(moves), plogis(linear_bounds("transition[1,2]")), tolerance = 1e-5)
  first <- subset(predict(fit, new, "initial"), state == 2)
  expect_equal(bounds_of(first), plogis(linear_bounds("initial[2]")), tolerance = 1e-5)
  means <- subset(predict(fit, as.list(new), "mean"), state == 2)
  expect_equal(bounds_of(means), linear_bounds("mean[2]"), tolerance = 1e-5)
  expect_identical(means$x, new$x)
})

test_that("stationary probabilities balance the moves", {
  moves <- matrix(predict(fit, new, "transition", level = NULL)$estimate, 4)
  table <- predict(fit, new, "stationary")
  expect_equal(table$estimate[table$state == 1], moves[3, ] / (moves[2, ] + moves[3, ]))
  expect_true(all(0 < table$lower & table$lower < table$estimate & table$upper < 1))
  plain <- hmm_fit(y ~ 1, data, 2, initial = "stationary")
  expect_equal(predict(plain, type = "initial"), predict(plain, type = "stationary"))
  expect_equal(predict(normal_start(), type = "stationary")$estimate, c(2, 1) / 3)
})

test_that("the types by row are the other functions", {
  expect_identical(predict(fit), fitted(fit))
  expect_identical(predict(fit, data[1:50, ], "state"), hmm_decode(fit, data[1:50, ]))
  expect_identical(predict(fit, type = "posterior"), hmm_smooth(fit))
})

test_that("what the data do not determine has no interval", {
  counts <- data.frame(k = c(0, 0, 0, 2, 3, 4), state = rep(c("shut", "open"), each = 3))
  fit <- suppressWarnings(hmm_fit(k ~ state, counts, 1, family = "poisson"))
  table <- predict(fit, counts[c(1, 4), ], "mean")
  expect_equal(table$upper, c(NA, 3 * exp(qnorm(0.975) / 3)), tolerance = 1e-5)
  expect_identical(table$state.1, c("shut", "open"))
  once <- hmm_fit(c(sin(1:20), 50 + sin(1:20)), 2)
  expect_identical(is.na(predict(once, type = "transition")$lower), c(FALSE, FALSE, TRUE, TRUE))
})

test_that("missing covariates are errors", {
  expect_fit_error(predict(fit, data.frame(z = 1), "mean"), "no column `x`")
  expect_fit_error(predict(fit, data.frame(x = NA), "transition"), "`x` is missing")
})

test_that("a row that lacks a covariate has no prediction", {
  data <- chain_data(100)
  data[5, c("x", "y")] <- NA
  fit <- hmm_fit(y ~ x, data, n_states = 2)
  means <- predict(fit, type = "mean")
  for (column in c("x", "estimate", "lower")) {
    expect_identical(is.na(means[[column]]), means$row == 5)
  }
  expect_refusal(predict(fit, data["x"]), "data", "`newdata` has no column")
})
