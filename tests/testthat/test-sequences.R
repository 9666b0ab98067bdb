test_that("interleaved sequences are answered one by one, in the input's order", {
  set.seed(1)
  id <- sample(rep(1:40, c(1, 300, sample(30, 38, TRUE))))
  y <- replace(rnorm(length(id), 1.5, 2), id == 3, NA)
  pieces <- split(y, id)
  decode <- function(method) function(...) cbind(hmm_decode(..., method = method))
  means <- function(...) cbind(fitted(...))
  errors <- function(model, ...) cbind(residuals(model, "conditional", ...))
  for (f in c(hmm_filter, hmm_smooth, decode("viterbi"), decode("posterior"), means, errors)) {
    alone <- do.call(rbind, lapply(pieces, function(piece) f(model_g(), piece)))
    expect_near(f(model_g(), y, id)[order(id), ], alone, 1e-10)
  }
  expected <- vapply(pieces, function(y) oracle_loglik(c(0.5, 0.5), two_state_moves, logs_g(y)), 1)
  expect_equal(hmm_loglik(model_g(), y, id, by_sequence = TRUE), expected[unique(id)])
})

test_that("a list in gives a list out, with its empty sequences", {
  data <- list(none = double(), some = c(0, 3, 3), gap = double(), one = 1, end = double())
  posterior <- function(...) hmm_decode(..., method = "posterior")
  errors <- function(model, data) residuals(model, data = data)
  paths <- function(...) lapply(hmm_best_paths(...), `[[`, "paths")
  for (f in c(
    hmm_filter,
    hmm_smooth,
    hmm_decode,
    posterior,
    hmm_sample_paths,
    fitted,
    errors,
    paths
  )) {
    expect_identical(vapply(f(model_g(), data), NROW, 1L), lengths(data))
  }
  expect_equal(hmm_loglik(model_g(), data, by_sequence = TRUE)[["gap"]], 0)
  expect_equal(hmm_segments(model_g(), data)$id, c("some", "some", "one"))
  expect_near(hmm_forecast(model_g(), data)$states$none, c(0.5, 0.5), 1e-15)
  expect_refusal(hmm_loglik(model_g(), c(data, bad = Inf)), "data", "1 of sequence \"bad\"")
})
