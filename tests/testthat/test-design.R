data <- chain_data(200)

test_that("faults in covariates name the column", {
  gap <- transform(data, x = replace(x, 7, NA))
  expect_fit_error(hmm_fit(y ~ x, gap, 2), "`x` is missing.*row 7")
  expect_fit_error(hmm_fit(y ~ 1, gap, 2, transition = ~x), "`x` is missing.*row 7")
  expect_fit_error(hmm_fit(y ~ depth, data, 2), "no column `depth`")
  expect_fit_error(
    hmm_fit(y ~ x + w, transform(data, w = 2 * x + 1), 2),
    "`x` and `w` are collinear"
  )
  expect_fit_error(hmm_fit(y ~ 1, transform(data, w = 5), 2, transition = ~w), "`w` is constant")
  expect_fit_error(hmm_fit(y ~ g, data[data$g == "a", ], 2), "`g` has only one level")
  expect_fit_error(hmm_fit(y ~ I(1 / (id - 1)), data, 2), "Inf")
  expect_fit_error(hmm_fit(y ~ x, transform(data, x = format(x)), 2), "`x` holds numbers as text")
  fit <- hmm_fit(y ~ g + x, data, 2)
  unseen <- transform(data, g = replace(as.character(g), 4, "q"))
  expect_fit_error(hmm_decode(fit, unseen), "`g`.*\"q\".*row 4")
  expect_fit_error(hmm_decode(fit, transform(data, x = "a")), "`x` was numeric")
})

test_that("a covariate or a term may be missing where it is not used", {
  data$before <- c(NA, data$x[-200])
  expected <- hmm_fit(y ~ 1, transform(data, before = c(99, x[-200])), 2, transition = ~before)
  fit <- hmm_fit(y ~ 1, data, 2, transition = ~before)
  expect_equal(fit$loglik, expected$loglik)
  expect_equal(hmm_fit(y ~ 1, data, 2, transition = ~ c(NA, head(x, -1)))$loglik, expected$loglik)
  expect_equal(hmm_loglik(fit, data[1, ]), hmm_loglik(fit, transform(data[1, ], before = 0)))
  data[7, c("x", "y")] <- NA
  expect_equal(hmm_fit(y ~ x, data, 1)$loglik, c(logLik(lm(y ~ x, data))))
})

test_that("levels are matched by label", {
  fit <- hmm_fit(y ~ g, data, 2)
  expect_equal(hmm_loglik(fit, transform(data, g = factor(g, c("c", "a", "b")))), fit$loglik)
})

test_that("a dot leaves out the responses and the id", {
  fit <- hmm_fit(list(y ~ ., g ~ 1), data[c("y", "g", "x", "id")], 2, id = "id", transition = ~.)
  expect_identical(covariate_names(fit), "x")
})

test_that("a saved fit does not carry its caller's frame", {
  make <- function() {
    ballast <- runif(1e5)
    degree <- 2
    hmm_fit(y ~ poly(x, degree), data, 2, transition = ~x)
  }
  environment(make) <- list2env(list(data = data), parent = globalenv())
  saved <- serialize(make(), NULL)
  expect_lt(length(saved), 1e5)
  expect_equal(hmm_loglik(unserialize(saved), data), unserialize(saved)$loglik)
})
