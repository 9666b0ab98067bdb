test_that("the family follows from the data", {
  data <- chain_data(100)
  families <- function(x) unname(vapply(emissions_of(hmm_fit(x, 1)), `[[`, "", "family"))
  expect_identical(families(data$g), "categorical")
  expect_identical(families(data$y > 0), "categorical")
  expect_identical(families(data$y), "normal")
  expect_identical(families(data[c("y", "x")]), "mvnormal")
  expect_identical(families(data[c("y", "g")]), c("normal", "categorical"))
})

test_that("codes are in numeric order, and declared levels are kept", {
  codes <- c(2, 10, 10, 2, 7)
  symbols <- function(x) colnames(hmm_fit(x, 1, family = "categorical")$emission$prob)
  expect_identical(symbols(codes), c("2", "7", "10"))
  expect_identical(symbols(factor(codes, c(10, 2, 7, 5))), c("10", "2", "7", "5"))
})

test_that("zeros under a positive family add a mass, with a message", {
  expect_message(fit <- hmm_fit(c(0, 1, 2, 4), 1, family = "gamma"), "zero_mass")
  expect_equal(fit$emission$zero_mass[[1]], 0.25)
  expect_fit_error(
    hmm_fit(hmm_model(two_state_moves, emit_gamma(1:2)), c(1, 0, 3)),
    "row 2.*zero_mass"
  )
})

test_that("data that no model fits are refused by row or column", {
  for (bad in c(2.5, -1, Inf)) {
    expect_fit_error(hmm_fit(c(1, bad, 3), 1, family = "poisson"), "row 2")
  }
  for (text in c("1,5", "n/a")) {
    y <- c("1.2", text, "3.3", "2.1")
    expect_fit_error(hmm_fit(y, 1), paste0(text, ".*row 2"))
    expect_fit_error(hmm_fit(factor(y), 1), paste0(text, ".*row 2"))
    expect_fit_error(hmm_fit(y, 1, family = "gamma"), paste0(text, ".*row 2"))
  }
  data <- data.frame(a = sin(1:20), b = sin(1:20), empty = NA)
  expect_fit_error(hmm_fit(list(a ~ 1, empty ~ 1), data, 2), "`empty` has no observed")
  expect_fit_error(hmm_fit(cbind(a, empty) ~ 1, data, 2), "`empty`.*no observed")
  expect_fit_error(hmm_fit(data[1:2], 2), "`a` and `b`.*collinear")
  never_b <- hmm_model(two_state_moves, emit_categorical(cbind(a = c(1, 1), b = 0)))
  expect_fit_error(hmm_fit(never_b, c("a", "b", "a")), "position 2")
})
