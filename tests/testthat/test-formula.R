data <- chain_data(200)

test_that("a scaled response keeps the centre and scale of the fit", {
  for (formula in c(scale(y) ~ 1, cbind(scale(y), scale(z)) ~ 1)) {
    fit <- hmm_fit(formula, data, n_states = 2)
    expect_equal(hmm_filter(fit, data[1:9, ]), hmm_filter(fit)[1:9, ])
    expect_equal(stream_through(fit, data, c(1, 50, 200))$loglik, fit$loglik)
  }
})

test_that("a column of an outside table is read from new data, however it is picked", {
  table <- data
  expected <- hmm_fit(y ~ x, data, n_states = 1)
  for (formula in c(y ~ table[["x"]], y ~ table[, "x"])) {
    expect_equal(
      hmm_loglik(hmm_fit(formula, data["y"], 1), data[9:1, ]),
      hmm_loglik(expected, data[9:1, ])
    )
  }
  fit <- hmm_fit(y ~ I(table$x[1:200] + 0) + identity(table)[[3]], data, n_states = 1)
  expect_error(hmm_loglik(fit, data[1:9, ]), class = "hmmkit_error_data")
})

test_that("formulas that glm() takes give its coefficients", {
  extra <- transform(data[c("y", "x", "g", "id")], junk = NA, h = addNA(replace(g, 1:30, NA)))
  for (formula in c(y ~ h, y ~ C(g, contr.sum), y ~ ave(x, g, FUN = median), y ~ g:x + x)) {
    fit <- hmm_fit(formula, extra, n_states = 1)
    expect_equal(fit$emission$coefficients[1, ], coef(glm(formula, data = extra)), tolerance = 1e-6)
  }
  expect_silent(fit <- hmm_fit(y ~ . - junk - h - id + offset(x), extra, n_states = 1, id = "id"))
  expect_equal(fit$emission$coefficients[1, ], coef(glm(y ~ x + g + offset(x), data = extra)))
  expect_refusal(hmm_fit(y ~ x + t, extra, n_states = 1), "data", "no column `t`")
})

test_that("a fit made with a dot can be updated", {
  fit <- hmm_fit(y ~ ., data[c("y", "x", "z")], n_states = 2, transition = ~., n_starts = 2)
  smaller <- update(fit, . ~ . - z, transition = ~ . - x)
  expect_identical(dimnames(smaller$emission$coefficients)[[2]], c("(Intercept)", "x"))
  expect_identical(smaller$covariates$transition$design$columns, c("(Intercept)", "z"))
})
