data <- chain_data(200)
fit <- hmm_fit(y ~ x, data, 2, id = "id", transition = ~x)

test_that("tidy() and glance() have broom's columns", {
  table <- tidy(fit, conf.int = TRUE, conf.level = 0.9)
  expect_s3_class(table, "tbl_df")
  expect_named(
    table,
    c("term", "estimate", "std.error", "statistic", "p.value", "conf.low", "conf.high")
  )
  expect_identical(table$term, names(coef(fit)))
  expect_equal(cbind(table$conf.low, table$conf.high), unname(confint(fit, level = 0.9)))
  slope <- table[table$term == "mean[1]:x", ]
  expect_equal(slope$p.value, pchisq((slope$estimate / slope$std.error)^2, 1, lower.tail = FALSE))
  expect_equal(
    as.list(glance(fit)),
    list(
      n_states = 2,
      df = 11,
      logLik = fit$loglik,
      AIC = AIC(fit),
      BIC = BIC(fit),
      nobs = 200,
      converged = TRUE
    )
  )
})

test_that("augment() adds columns to the rows in their own order", {
  mixed <- data[order(rep(1:20, 10)), ]
  table <- augment(fit, newdata = mixed)
  expect_named(table, c(names(data), ".state", ".prob_1", ".prob_2", ".fitted", ".resid"))
  expect_identical(table$y, mixed$y)
  expect_equal(table$.prob_2, unname(hmm_smooth(fit, mixed)[, 2]))
  expect_identical(as.integer(table$.state), as.integer(hmm_decode(fit, mixed)))
  expect_named(augment(hmm_fit(split(data$y, data$id), 2))[1:3], c(".id", "y", ".state"))
})

test_that("the original data keep the fit's sequences", {
  fit <- hmm_fit(y ~ 1, data["y"], 2, id = data$id)
  expect_identical(augment(fit, data)$.prob_1, augment(fit)$.prob_1)
})

test_that("augment() on the fit's own rows keeps their known states", {
  data <- transform(chain_data(200), y = y + rnorm(200, 0, 3))
  fit <- hmm_fit(y ~ 1, data, known_states = "state", id = "id")
  expect_identical(as.integer(augment(fit, data = data)$.state), data$state)
  expect_identical(augment(fit, data = data["y"])$.prob_1, augment(fit)$.prob_1)
})

test_that("tidy() gives the estimates of a large fit, and catches a misspelt argument", {
  fit <- hmm_fit(rep(paste0("w", 1:1100), 2), n_states = 2, n_starts = 1, max_iter = 1)
  expect_identical(tidy(fit, effects = "fixed")$estimate, unname(coef(fit)))
  expect_refusal(tidy(fit, conf.levl = 0.9), "argument", "conf.level")
})
