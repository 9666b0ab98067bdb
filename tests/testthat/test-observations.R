test_that("the container does not matter", {
  y <- c(0L, 3L, NA, 1L, 4L)
  frame <- data.frame(y)
  same <- list(as.double(y), ts(y), cbind(y), frame, array(y), as.character(y), factor(y), I(y))
  if (requireNamespace("tibble", quietly = TRUE)) {
    same <- c(same, list(tibble::as_tibble(frame)))
  }
  for (data in same) {
    for (f in c(hmm_loglik, hmm_smooth, hmm_decode, hmm_segments, hmm_forecast, fitted)) {
      expect_identical(f(model_g(), data), f(model_g(), y))
    }
    expect_identical(hmm_smooth(model_g(), list(data, data))[[2]], hmm_smooth(model_g(), y))
    expect_equal(stream_through(model_g(), data, c(2, 5))$loglik, hmm_loglik(model_g(), y))
  }
})

test_that("the elements of a list may differ in type", {
  each <- function(model, ...) hmm_loglik(model, list(...), by_sequence = TRUE)
  expect_identical(each(model_g(), 1:2, NA, cbind(pi)), each(model_g(), c(1, 2), NA_real_, pi))
  expect_identical(each(model_c(), 1:2, character(), NA_character_), each(model_c(), 1:2, 1[0], NA))
  expect_identical(
    each(model_c(), factor("b"), factor(c("a", "b")), "a"),
    each(model_c(), "b", c("a", "b"), "a")
  )
  expect_identical(each(model_g(), data.frame(y = 1), data.frame()), each(model_g(), 1, 1[0]))
  expect_refusal(each(model_g(), data.frame(y = 1), data.frame(z = 1)), "data", "`y`", "`z`")
  expect_refusal(each(model_g(), 1, Sys.Date()), "data", "different classes")
})

test_that("ids may be of any type, or a column", {
  y <- c("b", "a", "b", "a")
  id <- c(2, 1, 2, 2)
  for (ids in list(id, as.integer(id), letters[id], factor(id, 3:1), id == 2, Sys.Date() + id)) {
    expect_near(hmm_loglik(model_c(), y, ids), -3.058033, 1e-6)
    expect_near(hmm_loglik(model_c(), data.frame(ids, y), "ids"), -3.058033, 1e-6)
    expect_named(hmm_loglik(model_c(), y, ids, by_sequence = TRUE), as.character(ids[1:2]))
  }
  accented <- c("\u00e9", "e", iconv("\u00e9", "UTF-8", "latin1"), "\u00e9")
  expect_near(hmm_loglik(model_c(), y, accented), -3.058033, 1e-6)
})

test_that("unusable data and ids are explained", {
  for (empty in list(NULL, double(), list(), list(double()), data.frame(), matrix(0, 3, 0))) {
    expect_refusal(hmm_loglik(model_g(), empty), "data", "it has no")
  }
  for (gap in list(NA, NaN, "")) {
    expect_refusal(hmm_loglik(model_g(), 1:2, id = c(1, gap)), "data", "missing in row 2")
  }
  expect_refusal(hmm_loglik(model_g(), 1:3, id = 1:2), "argument", "3 values")
  expect_refusal(hmm_loglik(model_g(), list(1), id = 1), "argument", "list")
  expect_refusal(hmm_loglik(model_g(), data.frame(who = 1:2, y = 1), "Who"), "data", "mean \"who\"")
  expect_refusal(hmm_loglik(model_g(), matrix(1:6, 2)), "data", "ambiguous", "asplit")
  named <- hmm_model(two_state_moves, list(y = model_g()$emission))
  expect_refusal(hmm_loglik(named, list2DF(list(y = list(1:2, NULL)))), "data", "column `y`")
})
