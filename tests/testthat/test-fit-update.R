data <- chain_data(200)

test_that("a saved fit can be updated without its caller's data", {
  path <- tempfile(fileext = ".rds")
  saveRDS(local(hmm_fit(y ~ x, chain_data(200), 2, transition = ~x, tied = "sd")), path)
  fit <- readRDS(path)
  same <- function(updated, ...) expect_equal(logLik(updated), logLik(hmm_fit(..., n_states = 2)))
  same(update(fit, . ~ . + g), y ~ x + g, data, transition = ~x, tied = "sd")
  same(update(fit, tied = NULL, transition = NULL), y ~ x, data)
  same(update(fit, transition = ~ . + z), y ~ x, data, transition = ~ x + z, tied = "sd")
  same(update(fit, data = data[1:99, ]), y ~ x, data[1:99, ], transition = ~x, tied = "sd")
  outside <- data$z
  same(update(fit, . ~ . + outside), y ~ x + z, data, transition = ~x, tied = "sd")
  expect_fit_error(update(fit, nstates = 3), "Did you mean `n_states`")
})

test_that("a fit to a vector takes a new vector as `x` or as `data`", {
  fit <- hmm_fit(data$y, 1)
  expect_equal(update(fit, x = data$z)$emission$mean[[1]], mean(data$z))
  expect_equal(update(fit, data = data$z)$emission$mean[[1]], mean(data$z))
})

test_that("a new formula keeps a given start and its structural zeros", {
  data <- data.frame(flow = c(Nile), year = 1:100)
  start <- hmm_model(rbind(c(0.9, 0.1), c(0, 1)), emit_normal(c(1100, 850), 130), c(1, 0))
  fit <- update(hmm_fit(start, data["flow"]), flow ~ year, data = data)
  expect_identical(coef(fit), coef(hmm_fit(flow ~ year, data, start = start)))
  expect_identical(fit_df(fit), 7L)
})

test_that("a dot stands for a response that had a name but no formula", {
  data <- chain_data(100)
  expect_named(
    update(hmm_fit(data["y"], 1), . ~ x, data = data)$emission,
    c("family", "coefficients", "sd")
  )
  expect_refusal(update(hmm_fit(data$y, 1), . ~ x, data = data), "argument", "no name")
})
